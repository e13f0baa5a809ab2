package group

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"time"

	"skillclaw/cache"
	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

// Head is the latest version of a skill. Heads are shared, so they are never changed in place.
type Head struct {
	ID      string     `json:"id"` // of the change that made it
	Version int        `json:"version"`
	Files   skill.Tree `json:"files"` // of a removed skill, its last
	Place   string     `json:"place,omitempty"`
	Removed bool       `json:"removed,omitempty"`
	MovedTo string     `json:"moved_to,omitempty"` // the new name, if a rename removed it
	Private bool       `json:"private,omitempty"`
	Time    time.Time  `json:"time"`
}

// Live reports whether the skill exists and is not removed.
func (h *Head) Live() bool { return h != nil && !h.Removed }

// Fault is something in the log that was refused.
type Fault struct {
	Key     string `json:"key"` // of the commit, in the store
	Message string `json:"message"`
}

type progress struct {
	Position
	Applied uint64 `json:"applied"` // changes
	Probed  bool   `json:"probed"`
}

// logged is a change as the history keeps it.
type logged struct {
	Change
	Order uint64 `json:"order"` // among all changes to the space
}

const progressKey = "progress"

// Space is this machine's view of one log. It belongs to the goroutine that owns its cache.
type Space struct {
	// Screen, if set, looks at each version before it may leave this machine.
	Screen func(base, next skill.Tree) (*Hold, error)

	cache    *cache.Cache
	progress *cache.Table[progress]
	heads    *cache.Table[Head]
	history  *cache.Lists[logged]
	faults   *cache.Table[Fault] // by skill; a whole commit's is under "/"
	stored   *cache.Table[Pending]
	outbox   []*Pending       // stored, in order
	ahead    map[string]*Head // the heads that the outbox changes
	lastKey  uint64
}

// Open loads the space that the cache knows by id.
func Open(c *cache.Cache, id string) (*Space, error) {
	s := &Space{cache: c, history: cache.OpenLists[logged](c, id+"/history")}
	var errs [4]error
	s.progress, errs[0] = cache.OpenTable[progress](c, id+"/progress")
	s.heads, errs[1] = cache.OpenTable[Head](c, id+"/heads")
	s.faults, errs[2] = cache.OpenTable[Fault](c, id+"/faults")
	s.stored, errs[3] = cache.OpenTable[Pending](c, id+"/outbox")
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if s.progress.Get(progressKey) == nil {
		s.progress.Put(progressKey, &progress{})
	}
	for _, key := range s.stored.Keys() {
		s.outbox = append(s.outbox, s.stored.Get(key))
		s.lastKey = s.stored.Get(key).Key
	}
	s.project()
	return s, nil
}

// Head returns a skill as it will be once the outbox is sent, or nil. A nil space has no skills.
func (s *Space) Head(name string) *Head {
	if s == nil {
		return nil
	}
	return cmp.Or(s.ahead[name], s.heads.Get(name))
}

// Len is the number of skills in the space, or a little more while changes wait to be sent.
func (s *Space) Len() int { return s.heads.Len() + len(s.ahead) }

// Committed yields the skills as the store has them, in no particular order.
func (s *Space) Committed() iter.Seq2[string, *Head] { return s.heads.All() }

// Names yields every name that has a Head, in no particular order.
func (s *Space) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		if s == nil {
			return
		}
		for name := range s.heads.All() {
			if s.ahead[name] == nil && !yield(name) {
				return
			}
		}
		for name := range s.ahead {
			if !yield(name) {
				return
			}
		}
	}
}

// Faults returns what the log held that was refused and not superseded since.
func (s *Space) Faults() (faults []Fault) {
	for _, key := range s.faults.Keys() {
		faults = append(faults, *s.faults.Get(key))
	}
	return faults
}

// History returns a skill's versions, oldest first, unsent ones included.
func (s *Space) History(name string) ([]Change, error) {
	var unsent []Change
	for _, p := range slices.Backward(s.outbox) {
		if s.ahead[name] == nil {
			break
		}
		if p.Skill == name {
			unsent, name = append(unsent, p.Change), p.subject()
		}
	}
	records, err := s.history.Get(name)
	changes := make([]Change, len(records))
	for i, r := range records {
		changes[i] = r.Change
	}
	slices.Reverse(unsent)
	return append(changes, unsent...), err
}

// Had reports whether tree is or was a version of the skill.
func (s *Space) Had(name string, tree skill.Tree) (bool, error) {
	if h := s.Head(name); h == nil || h.Files.Equal(tree) {
		return h != nil, nil
	}
	history, err := s.History(name)
	return slices.ContainsFunc(history, func(c Change) bool { return c.Files.Equal(tree) }), err
}

// advance calls set with the heads that c makes of the one that it changes, which may be nil.
func advance(c Change, old *Head, set func(name string, h *Head)) {
	next := Head{}
	if old != nil {
		next = *old
	}
	if c.From != "" {
		set(c.From, &Head{ID: c.ID, Version: next.Version, Files: next.Files, Removed: true, MovedTo: c.Skill, Time: c.Time})
		if next.Place != "" {
			next.Place = path.Join(path.Dir(next.Place), c.Skill)
		}
	}
	next.ID, next.Time, next.Removed, next.MovedTo = c.ID, c.Time, c.Removed, ""
	next.Version++
	next.Place = cmp.Or(c.Place, next.Place)
	if !c.Removed {
		next.Files = c.Files
	}
	if c.Private != nil {
		next.Private = *c.Private
	}
	set(c.Skill, &next)
}

// Prepare returns the next exchange with the store that holds the space under
// prefix. The cache must have been flushed, so that nothing is sent which a crash would forget.
func (s *Space) Prepare(st store.Store, prefix string, verify bool) (*Exchange, error) {
	at := s.progress.Get(progressKey)
	x := &Exchange{
		store: st, prefix: prefix, large: s.cache.Large, after: at.Position,
		verify: verify, probe: !at.Probed, inline: map[skill.Hash][]byte{},
	}
	size := int64(0)
	for _, p := range s.outbox {
		if p.Hold != nil {
			continue
		}
		if size > batchSize {
			break
		}
		x.send = append(x.send, p.Change)
		for _, f := range p.Files {
			size += int64(len(f.Path)) + 128
			switch {
			case p.BaseFiles.Get(f.Path).Hash == f.Hash: // the log has it
			case f.Size > maxInline:
				x.upload = append(x.upload, f.Hash)
			default:
				data, err := s.cache.Blob(f.Hash)
				if err != nil {
					return nil, fmt.Errorf("%s/%s: %w", p.Skill, f.Path, err)
				}
				x.inline[f.Hash] = data
				size += f.Size
			}
		}
	}
	return x, nil
}

// Outcome is how a result changed a space.
type Outcome struct {
	Changed   []string // skills, some perhaps twice
	Conflicts []*Rejected
	Rejoined  bool // the store had lost commits, which are in the outbox again
}

// Finish takes in the result of an exchange. After an error the space is not to be used.
func (s *Space) Finish(x *Exchange, r Result) (Outcome, error) {
	at := s.progress.Get(progressKey)
	if r.probed {
		at.Probed = true
		s.progress.Put(progressKey, at)
	}
	if r.diverged {
		return Outcome{Rejoined: true}, s.rejoin()
	}
	var out Outcome
	if len(r.commits) == 0 {
		return out, nil
	}
	sent := map[string]bool{}
	for _, c := range r.commits {
		if err := s.take(c, x.commitKey(c.Seq), sent, &out); err != nil {
			return out, err
		}
		at.Position = c.Position
	}
	s.progress.Put(progressKey, at)
	s.drop(func(p *Pending) bool { return sent[p.ID] })
	return out, s.rebase(&out)
}

func (s *Space) take(c commit, key string, applied map[string]bool, out *Outcome) error {
	if c.fault != nil {
		s.faults.Put("/", &Fault{key, "this commit is ignored: " + c.fault.Error()})
	}
	for _, data := range c.inline {
		if _, err := s.cache.PutBlob(data); err != nil {
			return err
		}
	}
	for _, change := range c.changes {
		if !c.own {
			refusal, err := s.vet(change)
			if err != nil {
				return err
			}
			if refusal != nil {
				message := fmt.Sprintf("skill %q from %q is refused: %v", change.Skill, change.Author, refusal)
				s.faults.Put(fmt.Sprintf("%.300q", change.Skill), &Fault{key, message})
				continue
			}
		}
		if err := s.apply(change); err != nil {
			return err
		}
		s.faults.Delete(fmt.Sprintf("%.300q", change.Skill))
		applied[change.ID] = true
		out.Changed = append(out.Changed, change.Skill, change.subject())
	}
	return nil
}

// vet returns why a change from the store can't be applied. Its error is for a failure to tell.
func (s *Space) vet(c Change) (refusal, err error) {
	old := s.heads.Get(c.subject())
	if err := c.check(); err != nil {
		return err, nil
	}
	if old == nil && (c.Removed || c.From != "") {
		return fmt.Errorf("there is no skill %q", c.subject()), nil
	}
	if old == nil && s.heads.Len() >= skill.MaxSkills {
		return skill.ErrTooManySkills, nil
	}
	for _, f := range c.Files {
		if old != nil && old.Files.Get(f.Path) == f {
			continue
		}
		data, err := s.cache.Blob(f.Hash)
		switch {
		case errors.Is(err, cache.ErrNoBlob) || err == nil && int64(len(data)) != f.Size:
			return fmt.Errorf("%s is missing or fails its hash", f.Path), nil
		case err != nil:
			return nil, err
		case f.Path == skill.Entrypoint:
			if clean, err := skill.Normalize(data); err != nil || len(clean) != len(data) || skill.Sum(clean) != f.Hash {
				return errors.New("its SKILL.md is not UTF-8 with LF and no BOM"), nil
			}
			if _, err := skill.ParseHeader(data); err != nil {
				return &skill.FileError{Path: f.Path, Err: err}, nil
			}
		}
	}
	return nil, nil
}

func (s *Space) apply(c Change) error {
	old := s.heads.Get(c.subject())
	if c.From != "" {
		versions, err := s.inherit(c.From, c.Skill)
		if err != nil {
			return err
		}
		renamed := *old
		renamed.Version = versions
		old = &renamed
	}
	advance(c, old, s.heads.Put)
	at := s.progress.Get(progressKey)
	at.Applied++
	s.history.Append(c.Skill, logged{c, at.Applied})
	return nil
}

// inherit carries a renamed skill's history to its new name, and returns its length there.
func (s *Space) inherit(from, to string) (int, error) {
	old, err := s.history.Get(from)
	if err != nil {
		return 0, err
	}
	own, err := s.history.Get(to)
	if err != nil {
		return 0, err
	}
	has := map[uint64]bool{}
	for _, r := range own {
		has[r.Order] = true
	}
	for _, r := range old {
		if !has[r.Order] {
			has[r.Order] = true
			s.history.Append(to, r)
		}
	}
	return len(has), nil
}
