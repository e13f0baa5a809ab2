package nacos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"

	"skillclaw/fs/skill"
)

const (
	skillsPath = "/v3/admin/ai/skills"
	clientPath = "/v3/client/ai/skills"
	pageSize   = 100
	maxListed  = 200 // versions in a detail

)

type page struct {
	Total *int      `json:"totalCount"`
	Items []summary `json:"pageItems"`
}

func (c *client) page(ctx context.Context, number, size int) (p page, err error) {
	err = c.get(ctx, "/list", url.Values{"pageNo": {strconv.Itoa(number)}, "pageSize": {strconv.Itoa(size)}}, &p)
	switch {
	case refused(err, http.StatusNotFound) || lacksRoute(err) || err == nil && p.Total == nil && p.Items == nil:
		return p, fmt.Errorf("%s has no skill registry at GET %s/list; it takes Nacos 3.2 or later, and the address usually ends in /nacos", c.opts.Server, skillsPath)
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
		if count += len(p.Items); p.Total != nil && count >= *p.Total || len(p.Items) == 0 {
			return listed, nil
		}
	}
	return nil, skill.ErrTooManySkills
}

// detail returns the zero detail for a skill that is absent, or hidden from this account.
func (c *client) detail(ctx context.Context, name string) (detail, error) {
	var d *detail
	switch err := c.get(ctx, "", url.Values{"skillName": {name}}, &d); {
	case err != nil && !refused(err, http.StatusNotFound):
		return detail{}, err
	case d == nil:
		return detail{}, nil
	}
	d.Name = name
	d.complete()
	return *d, nil
}

// errHidden is for a version that is listed but not handed out. Some servers hand out only what is online.
var errHidden = errors.New("this Nacos does not hand it out")

func (c *client) download(ctx context.Context, name string, of version) (archive []byte, err error) {
	from := func(path, nameKey string) bool {
		query := url.Values{"namespaceId": {c.opts.Namespace}, nameKey: {name}, "version": {of.Number}}
		archive, err = c.do(ctx, request{method: http.MethodGet, path: path, query: query, transfer: true, safe: true})
		return !refused(err, http.StatusNotFound) && !lacksRoute(err)
	}
	if of.Status == statusOnline && from(clientPath, "name") || from(skillsPath+"/version/download", "skillName") {
		return archive, err
	}
	if of.Status == statusOnline {
		return nil, problem{fmt.Errorf("%w at GET %s", errHidden, clientPath)}
	}
	return nil, problem{fmt.Errorf("%w at GET %s/version/download", errHidden, skillsPath)}
}

// byHand says what to do instead, if err is for a route that the server lacks.
func byHand(err error, format string, args ...any) error {
	if !lacksRoute(err) {
		return err
	}
	return problem{fmt.Errorf("%w; this server lacks that route, so %s in its console", err, fmt.Sprintf(format, args...))}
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
	err := c.write(ctx, http.MethodPost, "/redraft", name, url.Values{"version": {number}})
	return byHand(err, "delete the rejected version %s", number)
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
	err = c.write(ctx, http.MethodPut, "/labels", s.Name, url.Values{"labels": {string(text)}})
	return byHand(err, "point the label %s at version %s", label, number)
}

// enable puts a whole skill online or takes it offline.
func (c *client) enable(ctx context.Context, name string, online bool) error {
	route := "/offline"
	if online {
		route = "/online"
	}
	return byHand(c.write(ctx, http.MethodPost, route, name, url.Values{"scope": {"skill"}}), "set the skill %s", route[1:])
}

func (c *client) makePublic(ctx context.Context, name string) error {
	return byHand(c.write(ctx, http.MethodPut, "/scope", name, url.Values{"scope": {scopePublic}}), "make the skill public")
}

func (c *client) deleteDraft(ctx context.Context, name string) error {
	return byHand(c.write(ctx, http.MethodDelete, "/draft", name, url.Values{}), "delete the draft")
}

func (c *client) deleteSkill(ctx context.Context, name string) error {
	return byHand(c.write(ctx, http.MethodDelete, "", name, url.Values{}), "delete the skill")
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
		return fmt.Errorf("the reply from %s to %s is not from Nacos; the address usually ends in /nacos", c.opts.Server, req.route())
	case *envelope.Code != 0 && *envelope.Code != http.StatusOK:
		return &refusal{req.route(), http.StatusInternalServerError, *envelope.Code, fmt.Sprintf("error code %d", *envelope.Code)}
	case data == nil:
		return nil
	}
	if err := json.Unmarshal(envelope.Data, data); err != nil {
		return fmt.Errorf("read from Nacos at %s (%s): %w", c.opts.Server, req.route(), err)
	}
	return nil
}
