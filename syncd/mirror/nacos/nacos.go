// Package nacos mirrors a space to a Nacos skill registry.
//
// Nacos has no conditional write, changes what it is given, and may be shared
// by members whose logs know nothing of each other. Three rules keep it still:
//
//   - What Nacos would change is sent in a form that it keeps, and is put back on
//     the way in (document.go, archive.go). So versions are compared by content,
//     or by meaning if the server writes front matter anew (meaning.go).
//   - An upload is a draft, and a skill has one draft at most. It is submitted only
//     after the skill was read again, so it follows all that was published before it.
//   - A version of the log is offered once. It is offered again only over a version
//     from a client that does not merge, so two logs never answer each other.
package nacos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/store"
)

const (
	mirrorName = "nacos"
	latest     = "latest" // the label that Nacos itself moves
)

// The publish modes say how far an upload is taken.
const (
	modeDraft  = "draft"  // uploaded
	modeReview = "review" // and submitted, which publishes it unless the server reviews skills
	modeDirect = "direct" // and published and labelled once it is approved
)

// Options address a registry.
type Options struct {
	Server      string // with the context path, as in http://host:8848/nacos
	Namespace   string // public if empty
	Label       string // of the versions to import; latest if empty
	AccessToken string // used until it is refused
	Username    string
	Password    string
	PublishMode string // draft, review or direct; anything else is review
}

// Mirror is one namespace of a registry. Check and Publish may be called during a pass.
type Mirror struct {
	api   *client
	label string
	mode  string
	notes *notebook
}

var _ mirror.Mirror = (*Mirror)(nil)

// New returns a mirror that keeps its notes beside the log under prefix. It does no I/O.
func New(opts Options, st store.Store, prefix string) (*Mirror, error) {
	opts.Server = strings.TrimRight(strings.TrimSpace(opts.Server), "/")
	switch u, err := url.Parse(opts.Server); {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("sharing.nacos_server must be an address such as http://host:8848/nacos")
	case u.User != nil || strings.ContainsAny(opts.Server, "?#"):
		return nil, errors.New("sharing.nacos_server must have no password or query; use sharing.nacos_username and sharing.nacos_password")
	}
	opts.Namespace = cmp.Or(opts.Namespace, "public")
	m := &Mirror{api: newClient(opts), label: cmp.Or(opts.Label, latest), mode: modeReview}
	if opts.PublishMode == modeDraft || opts.PublishMode == modeDirect {
		m.mode = opts.PublishMode
	}
	m.notes = newNotebook(st, path.Join(prefix, "mirrors", "nacos.json"), opts.Namespace+"/"+m.label)
	return m, nil
}

// Name implements mirror.Mirror.
func (m *Mirror) Name() string { return mirrorName }

// Mark implements mirror.Mirror, at one request for every hundred skills.
func (m *Mirror) Mark(ctx context.Context) (string, error) {
	listed, err := m.api.list(ctx)
	if err != nil {
		return "", err
	}
	return markOf(listed), nil
}

func markOf(listed map[string]summary) string {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		text = fmt.Appendf(text, "%q %s\n", name, listed[name].fingerprint())
	}
	return skill.Sum(text).String()
}

// Check reports why the registry can't be read with these options.
func (m *Mirror) Check(ctx context.Context) error {
	_, err := m.api.page(ctx, 1, 1)
	return err
}

// Publish puts a version online. A draft is submitted first.
func (m *Mirror) Publish(ctx context.Context, name, number string, updateLatest bool) error {
	before, err := m.api.detail(ctx, name)
	if err != nil {
		return err
	}
	now := before
	if v := before.find(number); v.Status == statusDraft && v.verdict() != verdictRejected {
		if err := m.api.submit(ctx, name, number); err != nil {
			return err
		}
		if now, err = m.api.detail(ctx, name); err != nil {
			return err
		}
	}
	switch v := now.find(number); {
	case v.Number == "":
		return fmt.Errorf("there is no version %s of %s in Nacos", number, name)
	case v.verdict() == verdictRejected:
		return fmt.Errorf("version %s of %s was rejected in review", number, name)
	case v.inReview() && (v.verdict() != "" || v != before.find(number)): // with no word of a review, the server decides
		return fmt.Errorf("version %s of %s is in review; publish it once it is approved", number, name)
	}
	if err := m.api.publish(ctx, name, number, updateLatest); err != nil || updateLatest {
		return err
	}
	// Submitting moves the label, and newer servers move it whatever they are asked.
	was := before.Labels[latest]
	if now, err = m.api.detail(ctx, name); err != nil || now.Labels[latest] != number || was == number {
		return err
	}
	if now.find(was).Status != statusOnline {
		return fmt.Errorf("version %s of %s is published, but Nacos made it the latest, having no other", number, name)
	}
	return m.api.publish(ctx, name, was, true)
}
