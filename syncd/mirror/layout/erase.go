package layout

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/store"
)

// taint holds the hashes of purged files, and the ids of the versions that had them.
type taint map[string]bool

func (t taint) hasRecord(r record) bool {
	return t[r.id()] || slices.ContainsFunc(r.files(), func(f file) bool { return t[f.Hash] })
}

func (t taint) hasObject(key string, data []byte) bool {
	if t[skill.Sum(data).String()] {
		return true
	}
	switch path.Base(key) {
	case skill.Entrypoint: // a Python client stores it as it was saved
		doc, err := skill.Normalize(data)
		return err == nil && t[skill.Sum(doc).String()]
	case bundleName:
		var r record
		decode(data, &r.bundle)
		return t.hasRecord(r)
	}
	return false
}

// Erase implements mirror.Mirror.
func (m *Mirror) Erase(ctx context.Context, log mirror.Log, purge group.Purge) error {
	t, err := taintOf(ctx, log, purge)
	if err != nil {
		return err
	}
	for _, name := range purge.Names {
		if err := skill.CheckName(name); err != nil {
			return err
		}
		if err := m.erase(ctx, name, t); err != nil {
			return err
		}
	}
	return errors.Join(m.store.DropOld(ctx, m.prefix+manifestKey), m.store.DropOld(ctx, m.prefix+registryKey))
}

func taintOf(ctx context.Context, log mirror.Log, purge group.Purge) (taint, error) {
	t := taint{}
	for _, hash := range purge.Hashes {
		t[hash.String()] = true
	}
	for _, name := range purge.Names {
		history, err := log.History(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, c := range history {
			if c.Source.Mirror == mirrorName && slices.ContainsFunc(c.Files, func(f skill.File) bool { return slices.Contains(purge.Hashes, f.Hash) }) {
				t[c.Source.ID] = true
			}
		}
	}
	return t, nil
}

// erase removes what points to a skill's tainted objects, then the rest of
// their copies, and last the objects, by which a second attempt would find both.
func (m *Mirror) erase(ctx context.Context, name string, t taint) error {
	objects, err := m.store.List(ctx, string(m.latest(name)))
	if err != nil {
		return err
	}
	tainted, err := m.findTainted(ctx, objects, t)
	if err != nil {
		return err
	}
	if err := m.withIndex(ctx, func(x *index) error { return x.forget(ctx, name, t, tainted) }); err != nil {
		return err
	}
	copies := map[int]bool{}
	for key := range tainted {
		copies[m.copyNumber(name, key)] = true
	}
	var first, last []string
	for _, o := range objects {
		if n := m.copyNumber(name, o.Key); tainted[o.Key] {
			last = append(last, o.Key)
		} else if n > 0 && copies[n] {
			first = append(first, o.Key)
		}
	}
	for _, keys := range [][]string{first, last} {
		if err := each(ctx, skillsAtOnce, keys, m.store.Delete); err != nil {
			return err
		}
	}
	return m.store.DropOld(ctx, string(m.latest(name)))
}

// findTainted reads every object, since no list accounts for leftovers or for a push that was cut short.
func (m *Mirror) findTainted(ctx context.Context, objects []store.Info, t taint) (map[string]bool, error) {
	var mu sync.Mutex
	tainted := map[string]bool{}
	err := each(ctx, filesAtOnce, objects, func(ctx context.Context, o store.Info) error {
		data, err := m.store.Get(ctx, o.Key, skill.MaxSize)
		if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrTooLarge) {
			return nil
		}
		if err == nil && t.hasObject(o.Key, data) {
			mu.Lock()
			defer mu.Unlock()
			tainted[o.Key] = true
		}
		return err
	})
	return tainted, err
}

// forget drops a skill's tainted records, and its entry if that is tainted or is about to lose a file.
func (x *index) forget(ctx context.Context, name string, t taint, doomed map[string]bool) (err error) {
	if x.registryChanged, err = x.registry.drop(name, t.hasRecord); err != nil {
		return err
	}
	x.manifestChanged = x.untidy // a line that doesn't count may still hold the description
	if e := x.manifest[name]; e != nil {
		r := e.record()
		if t.hasRecord(r) || slices.ContainsFunc(r.files(), func(f file) bool { return doomed[x.latest(name).key(f.Path)] }) {
			delete(x.manifest, name)
			x.manifestChanged = true
		}
	}
	return x.save(ctx)
}
