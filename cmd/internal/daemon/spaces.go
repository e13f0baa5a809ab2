package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/platform/config"
	"skillclaw/platform/durable"
	"skillclaw/syncd"
	"skillclaw/syncd/store/local"
)

// memory is what the last daemon served, for commands that run when none does.
type memory struct {
	Group   address  `json:"group,omitzero"`
	Folders []Target `json:"folders"`
}

// address says where a group is. The zero address is no group.
type address struct {
	Backend string `json:"backend"`
	Root    string `json:"root"`
	ID      string `json:"id"`
}

func (a address) label() string { return filepath.Join(a.Root, a.ID) }

// GroupLabel is how Status would name the group that a configuration names.
func GroupLabel(cfg *config.Config) string {
	group, _ := groupAddress(cfg) // a faulty one names none
	return group.label()
}

func (d *Daemon) memoryPath() string { return filepath.Join(d.opts.Home, "folders.json") }

func (d *Daemon) remember() error { return durable.Save(d.memoryPath(), d.memory) }

// groupAddress returns the group that a configuration names. It refuses keys that would be harmful to ignore.
func groupAddress(cfg *config.Config) (address, error) {
	sharing := cfg.Sharing
	switch {
	case cfg.Personal.Backend != "":
		return address{}, errors.New("this version keeps personal skills on this machine only; unset the personal.* keys")
	case slices.ContainsFunc(cfg.Mount.Folders, func(f config.Folder) bool { return len(f.Include)+len(f.Exclude) > 0 }):
		return address{}, errors.New("this version lists every skill in every folder; take include and exclude out of mount.folders")
	case !sharing.Enabled:
		return address{}, nil
	case sharing.Backend != "" && sharing.Backend != "local":
		return address{}, fmt.Errorf("sharing.backend is %s, and this version shares through a directory only; set it to local", sharing.Backend)
	case sharing.LocalRoot == "":
		return address{}, errors.New("sharing is enabled but has no directory; run `skillclaw config sharing.local_root DIR`")
	}
	return address{"local", sharing.LocalRoot, sharing.GroupID}, nil
}

// configure chooses the spaces.
func (d *Daemon) configure() error {
	personal := filepath.Join(d.opts.Home, "personal")
	if err := os.MkdirAll(personal, 0o700); err != nil {
		return err
	}
	d.engOpts.Personal = syncd.Remote{ID: "personal", Label: personal, Store: local.Store(d.opts.Home), Prefix: "personal"}
	if cfg := d.opts.Config; cfg != nil {
		d.engOpts.Author, d.engOpts.HoldNew = cfg.Sharing.UserAlias, cfg.Sharing.NewSkills == "hold"
		group, err := groupAddress(cfg)
		if err != nil {
			return err
		}
		if err := d.join(group); err != nil {
			return err
		}
	}
	if g := d.memory.Group; g != (address{}) {
		id := skill.Sum(fmt.Appendf(nil, "%s\x00%s\x00%s", g.Backend, g.Root, g.ID))
		d.engOpts.Group = &syncd.Remote{
			ID: fmt.Sprintf("group-%.16s", id), Label: g.label(), Store: local.Store(g.Root), Prefix: g.ID,
		}
	}
	return nil
}

// join makes a group ours. Only now is its directory made: later, a missing one is a share that is not mounted.
func (d *Daemon) join(group address) error {
	if group == d.memory.Group {
		return nil
	}
	if group.Root != "" {
		if err := os.MkdirAll(group.Root, 0o777); err != nil {
			return fmt.Errorf("sharing.local_root: %w", err)
		}
	}
	d.memory.Group, d.newGroup = group, true
	return d.remember()
}
