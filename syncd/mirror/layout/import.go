package layout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/syncd/mirror"
)

// A batch is held in memory. It ends at the version that reaches either limit.
const (
	batchBytes    = 32 << 20
	batchVersions = 1000
)

var reasons = map[string]string{
	actionPush:             "pushed from the Python client",
	actionCreate:           "created by the evolve server",
	actionMerge:            "revised by the evolve server",
	"improve_skill":        "improved by the evolve server",
	"optimize_description": "description improved by the evolve server",
}

// candidate is a version on its way to the log.
type candidate struct {
	record  record
	version mirror.Version
	listed  bool  // it is the manifest's entry
	newest  bool  // of its skill
	refusal error // why it can't be imported
}

func (c *candidate) key() string {
	return fmt.Sprint(c.version.Skill, "/", c.record.Version, "/", c.version.ID, "/", c.record.TreeHash)
}

// importAll logs every version that the log has never had.
func (p *pass) importAll(ctx context.Context) (err error) {
	if p.heads, err = p.Heads(ctx); err != nil {
		return err
	}
	all, err := p.candidates(ctx)
	if err != nil || len(all) == 0 {
		return err
	}
	for len(all) > 0 {
		n := 0
		for size := int64(0); n < min(len(all), batchVersions) && size < batchBytes; n++ {
			if all[n].refusal == nil {
				size += all[n].record.size()
			}
		}
		if err := p.importBatch(ctx, all[:n]); err != nil {
			return err
		}
		clear(all[:n]) // frees their bytes
		all = all[n:]
	}
	p.heads, err = p.Heads(ctx)
	return err
}

// candidates returns what is to be imported, by skill and then oldest first.
func (p *pass) candidates(ctx context.Context) (all []*candidate, err error) {
	err = each(ctx, skillsAtOnce, names(p.manifest, p.registry), func(ctx context.Context, name string) error {
		records, err := p.unknown(ctx, name)
		if err != nil {
			return p.fail(ctx, name, err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for i, r := range records {
			c := p.newCandidate(name, r)
			c.newest = i == len(records)-1
			c.version.Sequel = c.version.Sequel || i > 0 && p.heads[name] == nil
			all = append(all, c)
		}
		return nil
	})
	slices.SortStableFunc(all, func(a, b *candidate) int { return cmp.Compare(a.version.Skill, b.version.Skill) })
	return all, err
}

func (p *pass) newCandidate(name string, r record) *candidate {
	v := mirror.Version{Skill: name, ID: r.id(), Author: mirror.Unknown, Reason: cmp.Or(reasons[r.Action], "imported from the Python SkillClaw")}
	if r.Action != actionPush && reasons[r.Action] != "" {
		v.Author, v.Sequel = evolveServer, r.Action != actionCreate
		v.Partial = len(r.files()) == 1
	}
	var err error
	if v.Time, err = time.Parse(time.RFC3339, r.Time); err != nil {
		v.Time = time.Now()
	}
	c := &candidate{record: r}
	if e := p.manifest[name]; e != nil {
		if c.listed = e.record().id() == v.ID; c.listed {
			v.Author = cmp.Or(e.Author, v.Author)
		}
		// The manifest holds only the top of a nested category, which must not flatten it.
		if e.Category != noCategory && e.Category != category(p.heads[name]) && skill.CheckName(e.Category) == nil {
			v.Category = e.Category
		}
	}
	c.version = v
	c.refusal = cmp.Or(skill.CheckName(name), r.check(), p.refusedBefore[c.key()])
	return c
}

func (p *pass) importBatch(ctx context.Context, batch []*candidate) error {
	if err := each(ctx, skillsAtOnce, batch, p.download); err != nil {
		return err
	}
	// A skill's versions wait for one that could not be read, since nothing older than an import is looked at again.
	batch = slices.DeleteFunc(slices.Clone(batch), func(c *candidate) bool { return p.failed[c.version.Skill] })
	var sent []*candidate
	var versions []mirror.Version
	for _, c := range batch {
		if c.refusal == nil {
			sent, versions = append(sent, c), append(versions, c.version)
		}
	}
	if len(versions) > 0 {
		refused, err := p.Import(ctx, versions)
		if err != nil {
			return err
		}
		for i, why := range refused {
			sent[i].refusal = why
		}
	}
	for _, c := range batch {
		if c.refusal != nil {
			p.refuse(c)
		}
	}
	return nil
}

func (p *pass) download(ctx context.Context, c *candidate) error {
	if c.refusal != nil {
		return nil
	}
	name := c.version.Skill
	var mu sync.Mutex
	c.version.Files = map[string][]byte{}
	err := each(ctx, filesAtOnce, c.record.files(), func(ctx context.Context, f file) error {
		data, err := p.fetch(ctx, c.record, f, p.copyOf(name, c.record.Version), p.latest(name))
		mu.Lock()
		defer mu.Unlock()
		c.version.Files[f.Path] = data
		return err
	})
	if err != nil && !errors.Is(err, errGone) {
		return p.fail(ctx, name, err)
	}
	c.refusal = err
	return nil
}

// refuse notes a version that can't be imported. It is a problem unless it is
// superseded, or is a record whose files were deleted or overwritten.
func (p *pass) refuse(c *candidate) {
	name, gone := c.version.Skill, errors.Is(c.refusal, errGone)
	if !gone || !c.listed { // an entry's files may yet be put right
		p.refused[c.key()] = c.refusal
	}
	if c.listed && c.newest {
		p.invalid[name] = true
	}
	if c.newest && (c.listed || !gone) {
		p.problems[name] = c.refusal
	}
}
