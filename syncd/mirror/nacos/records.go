package nacos

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"skillclaw/fs/skill"
)

const (
	statusDraft     = "draft"
	statusReviewing = "reviewing"
	statusReviewed  = "reviewed"
	statusOnline    = "online"
	statusOffline   = "offline"

	verdictApproved = "APPROVED"
	verdictRejected = "REJECTED"

	scopePublic = "PUBLIC"
)

// summary is a skill as it is listed. The zero summary stands for an absent one.
type summary struct {
	Name      string            `json:"name"`
	Offline   offline           `json:"enable"`
	Scope     string            `json:"scope"`
	Labels    map[string]string `json:"labels"`
	Editing   string            `json:"editingVersion"`
	Reviewing string            `json:"reviewingVersion"`
	Online    int               `json:"onlineCnt"`
	Updated   int64             `json:"updateTime"`
}

// offline is the opposite of the field it is read from, so that a server which omits that has every skill online.
type offline bool

func (o *offline) UnmarshalJSON(enable []byte) error {
	*o = string(enable) == "false"
	return nil
}

// working is the number of the version that is not published yet, if there is one.
func (s summary) working() string { return cmp.Or(s.Reviewing, s.Editing) }

// fingerprint changes when the skill does.
func (s summary) fingerprint() string {
	if s.working() != "" {
		// Counting a download may touch the skill, and a draft is downloaded whenever it is looked at.
		s.Updated = 0
	}
	return skill.Sum(fmt.Appendf(nil, "%v", s)).String()[:16]
}

// detail is a skill with its versions, oldest first.
type detail struct {
	summary
	Versions []version `json:"versions"`
}

type version struct {
	Number   string `json:"version"`
	Status   string `json:"status"`
	Author   string `json:"author"`
	Message  string `json:"commitMsg"`
	Created  int64  `json:"createTime"` // in milliseconds
	Updated  int64  `json:"updateTime"`
	Pipeline string `json:"publishPipelineInfo"` // JSON
}

// complete fills in from the summary what the server left out of the versions, and sorts them.
func (d *detail) complete() {
	for _, number := range append(slices.Collect(maps.Values(d.Labels)), d.Editing, d.Reviewing) {
		if d.index(number) < 0 {
			d.Versions = append(d.Versions, version{Number: number})
		}
	}
	d.Versions = slices.DeleteFunc(d.Versions, func(v version) bool { return v.Number == "" })
	working := map[string]string{d.Editing: statusDraft, d.Reviewing: statusReviewing}
	dated := true
	for i, v := range d.Versions {
		d.Versions[i].Status = cmp.Or(v.Status, working[v.Number], statusOnline)
		dated = dated && v.Created != 0
	}
	slices.SortFunc(d.Versions, func(a, b version) int {
		if dated && a.Created != b.Created {
			return cmp.Compare(a.Created, b.Created)
		}
		return compareNumbers(a.Number, b.Number)
	})
}

// find returns a version, or the zero version.
func (d detail) find(number string) version {
	if i := d.index(number); i >= 0 {
		return d.Versions[i]
	}
	return version{}
}

// newest returns the working version, or else the last that was made.
func (d detail) newest() version {
	if d.working() != "" || len(d.Versions) == 0 {
		return d.find(d.working())
	}
	return d.Versions[len(d.Versions)-1]
}

func (d detail) index(number string) int {
	return slices.IndexFunc(d.Versions, func(v version) bool { return v.Number == number })
}

// verdict is the state of the version's last review, if it had one.
func (v version) verdict() string {
	var review struct{ Status string }
	if v.Status == statusOnline || json.Unmarshal([]byte(v.Pipeline), &review) != nil {
		return ""
	}
	return review.Status
}

// stage differs after an unpublished version has been back to draft and so may have been edited.
func (v version) stage() string {
	if v.Status == statusOnline || v.Status == statusOffline {
		return ""
	}
	return v.Status + " " + skill.Sum([]byte(v.Pipeline)).String()[:8]
}

// inReview reports whether the review is still running. One that has only just begun has no verdict at all.
func (v version) inReview() bool {
	return v.Status == statusReviewing && v.verdict() != verdictApproved && v.verdict() != verdictRejected
}
