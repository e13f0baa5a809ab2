package layout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

// writeCopy stores a version under the first free number from its own on, and returns that number.
func (p *pass) writeCopy(ctx context.Context, name string, r record) (int, error) {
	const tries = 1000
	doc, err := p.blob(r.DocHash)
	if err != nil {
		return 0, err
	}
	for n := r.Version; n < r.Version+tries; n++ {
		to := p.copyOf(name, n)
		switch err := p.store.Create(ctx, to.key(skill.Entrypoint), doc); {
		case err == nil:
			return n, p.finishCopy(ctx, to, r.bundle)
		case !errors.Is(err, store.ErrExists):
			return 0, err
		}
		// An unfinished copy may be a push in flight, even if its SKILL.md is the same as ours.
		if there, err := p.readBundle(ctx, to); err != nil || there.TreeHash == r.TreeHash {
			return n, err
		}
	}
	return 0, fmt.Errorf("versions %d to %d are all taken", r.Version, r.Version+tries-1)
}

func (p *pass) finishCopy(ctx context.Context, to folder, b bundle) error {
	others := slices.DeleteFunc(slices.Clone(b.Files), func(f file) bool { return f.Path == skill.Entrypoint })
	if err := p.putFiles(ctx, to, others); err != nil {
		return err
	}
	data, err := json.MarshalIndent(b, "", "  ")
	if err == nil {
		_, err = p.store.Put(ctx, to.bundleKey(), data)
	}
	return err
}

// writeLatest replaces a skill's latest files. Leftovers go first, as in a directory one may be in a new file's way.
func (p *pass) writeLatest(ctx context.Context, name string, b bundle) error {
	to := p.latest(name)
	objects, err := p.store.List(ctx, to.others())
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, f := range b.Files {
		wanted[to.key(f.Path)] = true
	}
	leftovers := slices.DeleteFunc(objects, func(o store.Info) bool { return wanted[o.Key] })
	err = each(ctx, filesAtOnce, leftovers, func(ctx context.Context, o store.Info) error { return p.store.Delete(ctx, o.Key) })
	if err != nil {
		return err
	}
	return p.putFiles(ctx, to, b.Files)
}

func (p *pass) putFiles(ctx context.Context, to folder, files []file) error {
	return each(ctx, filesAtOnce, files, func(ctx context.Context, f file) error {
		data, err := p.blob(f.Hash)
		if err == nil {
			_, err = p.store.Put(ctx, to.key(f.Path), data)
		}
		return err
	})
}

// restore makes a skill's latest files those of a version, taking any that differ from its copy.
func (p *pass) restore(ctx context.Context, name string, r record) error {
	if r.check() != nil {
		return errGone
	}
	to := p.latest(name)
	return each(ctx, filesAtOnce, r.files(), func(ctx context.Context, f file) error {
		if _, err := p.fetch(ctx, r, f, to); !errors.Is(err, errGone) {
			return err
		}
		data, err := p.fetch(ctx, r, f, p.copyOf(name, r.Version))
		if err == nil {
			_, err = p.store.Put(ctx, to.key(f.Path), data)
		}
		return err
	})
}

func (p *pass) blob(hex string) ([]byte, error) {
	var hash skill.Hash
	if err := hash.UnmarshalText([]byte(hex)); err != nil {
		return nil, err
	}
	return p.Blob(hash)
}
