package layout

import (
	"context"
	"errors"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

const (
	noCategory = "general"
	timeFormat = "2006-01-02T15:04:05.000000+00:00"

	// firstChunk is how many skills are written before the index is first saved. The number
	// then doubles, so a pass that is cut short keeps its work and a long one saves seldom.
	firstChunk = 256
)

// update is the work on one live skill.
type update struct {
	name  string
	head  *group.Head
	entry *entry  // for the manifest, once the files are in place
	fresh *record // for the registry, likewise
}

// writeAll makes the layout agree with the heads.
func (p *pass) writeAll(ctx context.Context) error {
	p.registryChanged = p.damaged != nil // a Python client would start it afresh, and number every skill from 1
	var updates []*update
	for _, name := range names(p.heads, p.manifest) {
		head, e := p.heads[name], p.manifest[name]
		switch {
		case head == nil || p.failed[name]:
		case p.invalid[name] && (head.Seq <= p.Since || imported(head)):
			// Python clients may be using it, so only a new edit of ours replaces it.
		case head.Live():
			if p.inDoubt(name) {
				updates = append(updates, &update{name: name, head: head})
			}
		case e != nil:
			delete(p.manifest, name)
			p.manifestChanged = true
		}
	}
	for size := firstChunk; ; size *= 2 {
		n := min(size, len(updates))
		if err := p.writeChunk(ctx, updates[:n]); err != nil {
			return err
		}
		if updates = updates[n:]; len(updates) == 0 {
			return nil
		}
	}
}

func (p *pass) writeChunk(ctx context.Context, updates []*update) error {
	err := each(ctx, skillsAtOnce, updates, func(ctx context.Context, u *update) error {
		if err := p.write(ctx, u); err != nil {
			u.entry, u.fresh = nil, nil
			return p.fail(ctx, u.name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, u := range updates {
		if u.fresh != nil {
			p.registryChanged, err = true, errors.Join(err, p.registry.add(u.name, *u.fresh))
		}
		if u.entry != nil {
			p.manifestChanged, err = true, errors.Join(err, p.manifest.set(*u.entry))
		}
	}
	if err != nil {
		return err
	}
	return p.save(ctx)
}

// inDoubt reports whether the layout may differ from a live head.
func (p *pass) inDoubt(name string) bool {
	head, e := p.heads[name], p.manifest[name]
	if e == nil || !e.record().is(head) || p.registry.get(name).lags(e, head) {
		return true
	}
	// Python clients pull the latest files unchecked, and those of an entry that
	// we did not write for this head may have been overwritten in a race.
	return head.Seq > p.Since && (imported(head) || e.Time != timestamp(head))
}

// lags reports whether the registry disagrees with a head's entry. The next
// push takes its number from there, and would overwrite a version's copy.
func (l listing) lags(e *entry, head *group.Head) bool {
	latest := l.latest()
	return l.Version < e.Version || latest.published() && !latest.is(head)
}

// write puts a skill's files in place, and says in u what the index needs.
func (p *pass) write(ctx context.Context, u *update) (err error) {
	e, l := p.manifest[u.name], p.registry.get(u.name)
	if err := p.mend(ctx, u, e, l); !errors.Is(err, errGone) {
		return err
	}
	r := record{
		Version: max(u.head.Version, l.Version+1), DocHash: u.head.Files.Get(skill.Entrypoint).Hash.String(),
		Time: timestamp(u.head), Action: actionPush, bundle: bundleOf(u.head.Files),
	}
	if r.FromLog = r.TreeHash; e != nil {
		r.Version = max(r.Version, e.Version+1)
	}
	if r.Version, err = p.writeCopy(ctx, u.name, r); err != nil {
		return err
	}
	if err := p.writeLatest(ctx, u.name, r.bundle); err != nil {
		return err
	}
	u.fresh = &r
	u.entry, err = p.newEntry(u, r)
	return err
}

// mend goes by the manifest's or the registry's last version, if that is the
// head, so that it keeps its number and its bytes. Otherwise it returns errGone.
func (p *pass) mend(ctx context.Context, u *update, e *entry, l listing) (err error) {
	switch latest := l.latest(); {
	case e != nil && e.record().is(u.head) && (e.Version >= l.Version || !latest.published()):
		r := e.record()
		if l.lags(e, u.head) {
			u.fresh = &r
		}
		if moved := *e; u.head.Place != "" && !imported(u.head) && e.Category != category(u.head) {
			moved.Category, u.entry = category(u.head), &moved
		}
		return p.restore(ctx, u.name, r)
	case latest.is(u.head) && latest.Version == l.Version:
		if u.entry, err = p.newEntry(u, latest); err != nil {
			return err
		}
		return p.restore(ctx, u.name, latest)
	}
	return errGone
}

// lineBreaks are the characters, unescaped in its own JSON, at which a Python client splits the manifest.
var lineBreaks = strings.NewReplacer("\u0085", " ", "\u2028", " ", "\u2029", " ")

func (p *pass) newEntry(u *update, r record) (*entry, error) {
	header, err := skill.ReadHeader(u.head.Files, p)
	return &entry{
		Name: u.name, Version: r.Version, DocHash: r.DocHash, bundle: r.bundle, Author: u.head.Author, Time: r.Time,
		Description: lineBreaks.Replace(header.Description), Category: category(u.head),
	}, err
}

func timestamp(head *group.Head) string { return head.Time.UTC().Format(timeFormat) }

func imported(head *group.Head) bool { return head.Source.Mirror == mirrorName }

// category is the one directory level that a Python client makes for Hermes.
func category(head *group.Head) string {
	if head != nil {
		if top, _, nested := strings.Cut(head.Place, "/"); nested {
			return top
		}
	}
	return noCategory
}
