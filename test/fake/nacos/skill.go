package nacos

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type summary struct {
	Name      string            `json:"name"`
	Enabled   bool              `json:"enable"`
	Scope     string            `json:"scope"`
	Labels    map[string]string `json:"labels"`
	Editing   string            `json:"editingVersion,omitempty"`
	Reviewing string            `json:"reviewingVersion,omitempty"`
	Online    int               `json:"onlineCnt"`
	Updated   int64             `json:"updateTime"`
}

type skill struct {
	summary
	Versions []*version `json:"versions"`
}

type version struct {
	Number   string `json:"version"`
	Status   string `json:"status"`
	Author   string `json:"author"`
	Created  int64  `json:"createTime"`
	Updated  int64  `json:"updateTime"`
	Pipeline string `json:"publishPipelineInfo,omitempty"`
	files    Files
}

func (v *version) setVerdict(verdict string) {
	v.Pipeline = fmt.Sprintf(`{"executionId":"run-%d","status":%q,"pipeline":[]}`, v.Created, verdict)
}

func (k *skill) version(number string) (*version, error) {
	for _, v := range k.Versions {
		if v.Number == number {
			return v, nil
		}
	}
	return nil, notFound(k.Name + "@" + number)
}

var (
	validName   = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?$`)
	validNumber = regexp.MustCompile(`^(v\d+|\d+\.\d+\.\d+)$`)
)

// upload stores a zip as the skill's draft.
func (s *Server) upload(archive []byte, target string, overwrite bool) (*skill, error) {
	files, header, err := parseUpload(archive)
	if err != nil {
		return nil, err
	}
	delete(files, s.opts.Loses)
	name, number := header["name"], cmp.Or(header["version"], header["metadata.version"], target, "0.0.1")
	k := cmp.Or(s.skills[name], &skill{summary: summary{Name: name, Enabled: true, Scope: "PRIVATE", Labels: map[string]string{}}})
	switch {
	case !validName.MatchString(name):
		return nil, invalid("the name %q may have only lower-case letters, digits and hyphens", name)
	case !validNumber.MatchString(number):
		return nil, invalid("the version %q is neither x.y.z nor vN", number)
	case k.Reviewing != "" || k.Editing != "" && !overwrite:
		return nil, conflict("the skill has a working version")
	}
	draft, err := k.version(k.Editing)
	if err != nil {
		draft = &version{Number: k.freeNumber(number), Status: "draft", Author: cmp.Or(s.opts.Username, "-"), Created: s.tick()}
		k.Versions = append(k.Versions, draft)
	}
	if s.opts.YAML {
		files[entrypoint] = reserialize(files[entrypoint], name, draft.Number)
	} else {
		files[entrypoint] = rewrite(files[entrypoint], name, draft.Number, header["description"])
	}
	draft.Updated = s.tick()
	draft.files, k.Editing, k.Updated, s.skills[name] = files, draft.Number, s.tick(), k
	return k, nil
}

// freeNumber returns number unless it is taken, and then the patch after the highest.
func (k *skill) freeNumber(number string) string {
	if _, err := k.version(number); err != nil {
		return number
	}
	var top [3]int
	for _, v := range k.Versions {
		var n [3]int
		if _, err := fmt.Sscanf(v.Number, "%d.%d.%d", &n[0], &n[1], &n[2]); err == nil && slices.Compare(n[:], top[:]) > 0 {
			top = n
		}
	}
	return fmt.Sprintf("%d.%d.%d", top[0], top[1], top[2]+1)
}

func (k *skill) submit(number string, review bool) error {
	v, err := k.version(number)
	if err != nil {
		return err
	}
	if v.Status != "draft" {
		return invalid("version %s is not a draft", number)
	}
	v.Status, k.Editing, k.Reviewing = "reviewing", "", number
	if review {
		v.setVerdict("IN_PROGRESS")
		return nil
	}
	v.Pipeline = ""
	return k.publish(number, true)
}

func (k *skill) publish(number string, updateLatest bool) error {
	v, err := k.version(number)
	switch {
	case err != nil:
		return err
	case v.Status == "draft" || v.Status == "offline":
		return invalid("version %s is %s", number, v.Status)
	case v.Pipeline != "" && !strings.Contains(v.Pipeline, "APPROVED"):
		return invalid("version %s is not approved", number)
	}
	k.setOnline(v, true)
	if k.Reviewing == number {
		k.Reviewing = ""
	}
	if updateLatest {
		k.Labels["latest"] = number
	}
	return nil
}

func (k *skill) setOnline(v *version, online bool) {
	if v.Status == "online" {
		k.Online--
	}
	if v.Status = "offline"; online {
		v.Status = "online"
		k.Online++
	}
}

func (k *skill) backToDraft(v *version) { v.Status, k.Reviewing, k.Editing = "draft", "", v.Number }

func (k *skill) deleteDraft() {
	k.Versions = slices.DeleteFunc(k.Versions, func(v *version) bool { return v.Number == k.Editing })
	k.Editing = ""
}
