// Package spaces turns the configuration into the stores and mirrors of the personal space and the group.
package spaces

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/platform/config"
)

// Address says where a space is, and holds no secret. The zero Address is no
// group, or the embedded personal store.
type Address struct {
	Backend  string `json:"backend,omitempty"` // of the log; empty if that is in the home
	Root     string `json:"root,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
	Bucket   string `json:"bucket,omitempty"`
	Region   string `json:"region,omitempty"`
	ID       string `json:"id"`
	Nacos    Nacos  `json:"nacos,omitzero"`
}

// Nacos says which registry mirrors a group.
type Nacos struct {
	Server      string `json:"server"`
	Namespace   string `json:"namespace"`
	Label       string `json:"label"`
	PublishMode string `json:"publish_mode"`
}

// Group returns the address of the group that a configuration names.
func Group(cfg *config.Config) (a Address, err error) {
	s := cfg.Sharing
	if !s.Enabled {
		return Address{}, nil
	}
	backend := s.SkillBackend
	if backend == "nacos" {
		// The log goes where the sessions do, if they go anywhere.
		if backend = s.SessionBackend; s.Backend != "nacos" {
			backend = cmp.Or(s.Backend, backend)
		} else if s.Endpoint == s.Nacos.Server {
			s.Endpoint = ""
		}
		if s.Nacos.Server == "" {
			return a, errors.New("the group is in Nacos but has no server; run `skillclaw config sharing.nacos_server URL`")
		}
		a.Nacos = Nacos{strings.TrimRight(s.Nacos.Server, "/"), s.Nacos.NamespaceID, s.Nacos.Label, s.Nacos.PublishMode}
		if a.ID = s.GroupID; backend == "" {
			return a, checkURL("sharing.nacos_server", a.Nacos.Server)
		}
	}
	a.ID = s.GroupID
	err = errors.Join(a.locate("sharing", backend, s.Store), checkURL("sharing.nacos_server", a.Nacos.Server))
	return a, err
}

// Personal returns the address of the personal space.
func Personal(cfg *config.Config) (Address, error) {
	if cfg.Personal.Backend == "" {
		return Address{}, nil
	}
	a := Address{ID: cmp.Or(cfg.Personal.GroupID, "personal")}
	if err := a.locate("personal", cfg.Personal.Backend, cfg.Personal.Store); err != nil {
		return a, err
	}
	// Two members who did this would share their personal skills with each other.
	if group, _ := Group(cfg); a.within(group) && (cfg.Personal.GroupID == "" || strings.EqualFold(a.ID, group.ID)) || a.inFolderOf(group) {
		return a, errors.New("personal.* names the group's store; use one of your own, or set personal.group_id to a folder there that only you can read")
	}
	return a, nil
}

func (a *Address) locate(section, backend string, s config.Store) error {
	switch a.Backend = backend; backend {
	case "nacos":
		return fmt.Errorf("%s.backend must be local, s3 or oss", section)
	case "local", "":
		if a.Backend, a.Root = "local", s.LocalRoot; a.Root == "" {
			return fmt.Errorf("%s has no store; set %[1]s.bucket, or %[1]s.local_root for a directory, with `skillclaw config`", section)
		}
	default:
		if a.Endpoint, a.Bucket, a.Region = strings.TrimRight(s.Endpoint, "/"), s.Bucket, s.Region; a.Bucket == "" {
			return fmt.Errorf("%s.backend is %s, but there is no bucket; run `skillclaw config %[1]s.bucket NAME`", section, backend)
		}
	}
	return checkURL(section+".endpoint", a.Endpoint)
}

// checkURL keeps passwords out of addresses, which are printed and passed around.
func checkURL(key, address string) error {
	if u, err := url.Parse("//" + withoutScheme(address)); err != nil || u.User != nil || u.RawQuery != "" {
		return fmt.Errorf("%s must be a plain URL, with no user, password or query", key)
	}
	return nil
}

// within reports whether a is in the directory or bucket of b, however the two are spelled.
func (a Address) within(b Address) bool {
	if a.Root != "" && b.Root != "" {
		return resolve(a.Root) == resolve(b.Root)
	}
	return a.Bucket != "" && a.Bucket == b.Bucket && server(a.Endpoint) == server(b.Endpoint)
}

func (a Address) inFolderOf(b Address) bool {
	return a.Root != "" && b.Root != "" && folder.Within(resolve(a.String()), resolve(b.String()))
}

func resolve(path string) string {
	resolved, err := folder.Resolve(path, nil)
	if err != nil {
		return path
	}
	return resolved
}

// server is the same for the endpoints of one service. A bucket's name is unique in all of AWS, or all of OSS.
func server(endpoint string) string {
	host := strings.ToLower(strings.TrimSuffix(withoutScheme(endpoint), ":443"))
	switch {
	case strings.HasSuffix(host, ".amazonaws.com"):
		return ""
	case strings.HasSuffix(host, ".aliyuncs.com"):
		return "aliyuncs.com"
	}
	return host
}

func withoutScheme(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		return rest
	}
	return address
}

// sameStore reports whether two addresses spell one directory or bucket alike.
func (a Address) sameStore(b Address) bool {
	return a.Backend == b.Backend && a.Root == b.Root && a.Endpoint == b.Endpoint && a.Bucket == b.Bucket
}

// key is the same for every address of one log, whatever its region or mirrors.
func (a Address) key() string {
	parts := []string{a.Backend, a.Root, a.Endpoint, a.Bucket, a.ID}
	if a.Backend == "" {
		parts = append(parts, a.Nacos.Server, a.Nacos.Namespace)
	}
	return fmt.Sprintf("%.16s", skill.Sum([]byte(strings.Join(parts, "\x00"))))
}

// String names the space for people.
func (a Address) String() string {
	switch {
	case a.Backend == "" && a.Nacos.Server != "":
		return a.Nacos.Server + "#" + a.Nacos.Namespace
	case a.Backend == "" || a.Backend == "local":
		return filepath.Join(a.Root, a.ID)
	}
	return a.Backend + "://" + a.Bucket + "/" + a.ID
}
