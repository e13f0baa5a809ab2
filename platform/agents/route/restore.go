package route

import (
	"context"
	"slices"
)

// Restore undoes Route and Offer for one agent, takes out what the Python
// SkillClaw left in its settings, and returns the files concerned.
func (r *Routes) Restore(ctx context.Context, agent string, p Proxy) (files []string, err error) {
	a, err := named(agent)
	if err != nil {
		return nil, err
	}
	err = r.locked(ctx, func(j *journals) error {
		at := j.placeOf(a)
		for _, journal := range []*journal{&j.routed, &j.offered} {
			files = append(files, journal.entries[agent].files()...)
			if err := journal.undo(agent); err != nil {
				return err
			}
		}
		swept, err := j.sweep(a, at, p, true)
		files = append(files, swept...)
		return err
	})
	slices.Sort(files)
	return slices.Compact(files), about(agent, err)
}

// RestoreBackup replaces the agent's main settings file with a backup, and
// returns its path. What the file held, even if it does not parse, becomes a backup in turn.
func (r *Routes) RestoreBackup(ctx context.Context, agent, backup string) (file string, err error) {
	a, err := named(agent)
	if err != nil {
		return "", err
	}
	err = r.locked(ctx, func(j *journals) error {
		main := j.placeOf(a).Main
		file = main.Path
		text, err := readBackup(backup, main.Format)
		if err != nil {
			return err
		}
		now, err := main.read()
		if err != nil {
			return err
		}
		if err := backupsOf(r.home, agent).keep(main.Path, now); err != nil {
			return err
		}
		if err := main.replace(now, content{true, text, 0o600}); err != nil { // a backup may hold a credential
			return err
		}
		for _, journal := range []*journal{&j.routed, &j.offered} {
			if e := journal.entries[agent]; e != nil {
				e.Edits = slices.DeleteFunc(e.Edits, func(e *edit) bool { return e.Path == main.Path })
			}
			if err := journal.undo(agent); err != nil {
				return err
			}
		}
		return nil
	})
	return file, about(agent, err)
}

// placeOf prefers the place that we changed to the one in this process's environment.
func (j *journals) placeOf(a *agent) place {
	for _, journal := range []*journal{&j.routed, &j.offered} {
		if e := journal.entries[a.name]; e != nil {
			return e.Place
		}
	}
	return a.place()
}
