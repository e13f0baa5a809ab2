package source

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
)

// transports are those that only fetch. Others, such as ext, run a command.
var transports = []string{"https", "http", "ssh", "git", "file"}

// remote is a place in a git repository.
type remote struct {
	url       string   // for git
	label     string   // for people
	secrets   []string // what url has and label lacks
	ref, path string
	fromPage  bool // the ref may go on into the path, as a branch's name can have slashes
}

// isRemote reports whether git would take an address for a URL or for HOST:PATH.
func isRemote(address string) bool {
	host, _, found := strings.Cut(address, ":")
	return found && len(host) > 1 && !strings.ContainsAny(host, `/\`) // one letter is a drive
}

// errAddress does not repeat the address, which may have a password.
var errAddress = errors.New("that is neither a folder nor a git URL; use https://, ssh://, git://, file:// or USER@HOST:PATH")

func parseRemote(address string, opts Options) (*remote, error) {
	r := &remote{url: address, ref: opts.Ref}
	host, rest, _ := strings.Cut(address, ":")
	switch {
	case strings.HasPrefix(rest, "//"):
		if err := r.parseURL(); err != nil {
			return nil, err
		}
	case strings.HasPrefix(rest, ":") || strings.Contains(rest, "@") || strings.HasPrefix(host, "-") || strings.Contains(host, "@-"):
		return nil, errAddress
	default:
		r.label = secret.Redact(address)
	}
	if strings.ContainsAny(r.ref, ":*^ ") || strings.HasPrefix(r.ref, "-") || strings.HasPrefix(r.ref, "+") {
		return nil, errors.New("the ref is not the name of a branch, a tag or a commit")
	}
	return r, nil
}

func (r *remote) parseURL() error {
	u, err := url.Parse(r.url)
	if err != nil || !slices.Contains(transports, u.Scheme) || strings.HasPrefix(u.Host, "-") {
		return errAddress
	}
	// A password with a bare / ? or # in it would be taken for the path, and shown.
	if u.Scheme != "file" && u.User == nil && strings.Contains(u.Host, ":") && strings.Contains(r.url, "@") {
		return errAddress
	}
	if repo, place, ok := cutPage(u); ok {
		if r.ref != "" {
			return errors.New("the URL names a ref already; leave out --ref")
		}
		if strings.EqualFold(path.Base(place), skill.Entrypoint) {
			place = path.Dir(place)
		}
		r.ref, r.path, _ = strings.Cut(strings.Trim(place, "/"), "/")
		u.Path, u.RawPath, u.RawQuery, u.Fragment, r.fromPage = repo, "", "", "", true
		r.url = u.String()
	}
	password, has := u.User.Password()
	if !has && u.Scheme != "ssh" {
		password = u.User.Username() // a token often goes here
	}
	r.secrets = []string{u.RawQuery, password, url.User(password).String()}
	r.label = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(u.Path, "/")}).String()
	return nil
}

// cutPage splits the address of a page on GitHub or GitLab into the repository and REF/PATH.
func cutPage(u *url.URL) (repo, place string, ok bool) {
	parts := strings.Split(u.Path, "/")
	at, end := 3, 3 // /OWNER/REPO/tree
	if i := slices.Index(parts, "-"); i >= 0 {
		at, end = i+1, i
	}
	if !strings.HasPrefix(u.Scheme, "http") || len(parts) < at+2 || parts[at] != "tree" && parts[at] != "blob" {
		return "", "", false
	}
	return strings.Join(parts[:end], "/"), strings.Join(parts[at+1:], "/"), true
}

// scrub takes the address's secrets out of what git said.
func (r *remote) scrub(text string) string {
	text = strings.ReplaceAll(text, r.url, r.label)
	for _, s := range r.secrets {
		if s != "" {
			text = strings.ReplaceAll(text, s, secret.Redacted)
		}
	}
	return secret.Redact(text)
}
