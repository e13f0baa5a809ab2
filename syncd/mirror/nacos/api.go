package nacos

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"skillclaw/fs/skill"
)

const (
	skillsPath = "/v3/admin/ai/skills"
	pageSize   = 100
	maxListed  = 200 // versions in a detail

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
	Enabled   bool              `json:"enable"`
	Scope     string            `json:"scope"`
	Labels    map[string]string `json:"labels"`
	Editing   string            `json:"editingVersion"`
	Reviewing string            `json:"reviewingVersion"`
	Online    int               `json:"onlineCnt"`
	Updated   int64             `json:"updateTime"`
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
	Created  int64  `json:"createTime"`          // in milliseconds
	Pipeline string `json:"publishPipelineInfo"` // JSON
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

type page struct {
	Total *int      `json:"totalCount"`
	Items []summary `json:"pageItems"`
}

func (c *client) page(ctx context.Context, number, size int) (p page, err error) {
	err = c.get(ctx, "/list", url.Values{"pageNo": {strconv.Itoa(number)}, "pageSize": {strconv.Itoa(size)}}, &p)
	switch {
	case refused(err, http.StatusNotFound) || err == nil && p.Total == nil:
		return p, fmt.Errorf("%s has no skill registry; it takes Nacos 3.2 or later, and the address usually ends in /nacos", c.opts.Server)
	case refused(err, http.StatusUnauthorized, http.StatusForbidden):
		return p, fmt.Errorf("%w; check sharing.nacos_username and sharing.nacos_password, or sharing.nacos_access_token", err)
	}
	return p, err
}

// list returns every skill by name. One that is written to meanwhile may be missed.
func (c *client) list(ctx context.Context) (map[string]summary, error) {
	listed := map[string]summary{}
	for number, count := 1, 0; count <= skill.MaxSkills; number++ {
		p, err := c.page(ctx, number, pageSize)
		if err != nil {
			return nil, err
		}
		for _, s := range p.Items {
			listed[s.Name] = s
		}
		if count += len(p.Items); count >= *p.Total || len(p.Items) == 0 {
			return listed, nil
		}
	}
	return nil, skill.ErrTooManySkills
}

// detail returns the zero detail for a skill that is absent, or hidden from this account.
func (c *client) detail(ctx context.Context, name string) (d detail, err error) {
	err = c.get(ctx, "", url.Values{"skillName": {name}}, &d)
	if refused(err, http.StatusNotFound) {
		return detail{}, nil
	}
	slices.SortFunc(d.Versions, func(a, b version) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), compareNumbers(a.Number, b.Number))
	})
	return d, err
}

func (c *client) download(ctx context.Context, name, number string) ([]byte, error) {
	query := url.Values{"namespaceId": {c.opts.Namespace}, "skillName": {name}, "version": {number}}
	return c.do(ctx, request{method: http.MethodGet, path: skillsPath + "/version/download", query: query, transfer: true, safe: true})
}

// upload makes a draft. Unless it may overwrite one, it fails if the skill has a working version.
func (c *client) upload(ctx context.Context, name, number string, archive []byte, overwrite bool) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", name+"-"+number+".zip")
	if err != nil {
		return err
	}
	_, err = file.Write(archive)
	if err := errors.Join(err,
		form.WriteField("namespaceId", c.opts.Namespace),
		form.WriteField("targetVersion", number),
		form.WriteField("overwrite", strconv.FormatBool(overwrite)),
		form.Close(),
	); err != nil {
		return err
	}
	return c.call(ctx, request{method: http.MethodPost, path: skillsPath + "/upload", contentType: form.FormDataContentType(), body: body.Bytes(), transfer: true}, nil)
}

func (c *client) submit(ctx context.Context, name, number string) error {
	return c.write(ctx, http.MethodPost, "/submit", name, url.Values{"version": {number}})
}

func (c *client) publish(ctx context.Context, name, number string, updateLatest bool) error {
	return c.write(ctx, http.MethodPost, "/publish", name, url.Values{"version": {number}, "updateLatestLabel": {strconv.FormatBool(updateLatest)}})
}

// redraft makes a draft of a reviewed version.
func (c *client) redraft(ctx context.Context, name, number string) error {
	return c.write(ctx, http.MethodPost, "/redraft", name, url.Values{"version": {number}})
}

// label points one label at a version. The call replaces them all, so it takes the skill's others.
func (c *client) label(ctx context.Context, s summary, label, number string) error {
	labels := map[string]string{}
	maps.Copy(labels, s.Labels)
	labels[label] = number
	text, err := json.Marshal(labels)
	if err != nil {
		return err
	}
	return c.write(ctx, http.MethodPut, "/labels", s.Name, url.Values{"labels": {string(text)}})
}

// enable puts a whole skill online or takes it offline.
func (c *client) enable(ctx context.Context, name string, online bool) error {
	route := "/offline"
	if online {
		route = "/online"
	}
	return c.write(ctx, http.MethodPost, route, name, url.Values{"scope": {"skill"}})
}

func (c *client) makePublic(ctx context.Context, name string) error {
	return c.write(ctx, http.MethodPut, "/scope", name, url.Values{"scope": {scopePublic}})
}

func (c *client) deleteDraft(ctx context.Context, name string) error {
	return c.write(ctx, http.MethodDelete, "/draft", name, url.Values{})
}

func (c *client) deleteSkill(ctx context.Context, name string) error {
	return c.write(ctx, http.MethodDelete, "", name, url.Values{})
}

func (c *client) get(ctx context.Context, route string, query url.Values, data any) error {
	query.Set("namespaceId", c.opts.Namespace)
	return c.call(ctx, request{method: http.MethodGet, path: skillsPath + route, query: query, safe: true}, data)
}

func (c *client) write(ctx context.Context, method, route, name string, form url.Values) error {
	form.Set("namespaceId", c.opts.Namespace)
	form.Set("skillName", name)
	req := request{method: method, path: skillsPath + route, query: form}
	if method != http.MethodDelete {
		req.query, req.contentType, req.body = nil, formType, []byte(form.Encode())
	}
	return c.call(ctx, req, nil)
}

// call sends a request and takes data, unless it is nil, out of the reply's envelope.
func (c *client) call(ctx context.Context, req request, data any) error {
	reply, err := c.do(ctx, req)
	if err != nil {
		return err
	}
	var envelope struct {
		Code *int
		Data json.RawMessage
	}
	switch err := json.Unmarshal(reply, &envelope); {
	case err != nil || envelope.Code == nil:
		return fmt.Errorf("the reply from %s is not from Nacos; the address usually ends in /nacos", c.opts.Server)
	case *envelope.Code != 0 && *envelope.Code != http.StatusOK:
		return &refusal{http.StatusInternalServerError, fmt.Sprintf("error code %d", *envelope.Code)}
	case data == nil:
		return nil
	}
	if err := json.Unmarshal(envelope.Data, data); err != nil {
		return fmt.Errorf("read from Nacos at %s: %w", c.opts.Server, err)
	}
	return nil
}
