package syncd

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"time"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

const (
	// deletePatience is the wait of a change that only deletes files, which may be the start of deleting the skill.
	deletePatience = 30 * time.Second
	// briefPatience is that wait in an engine that lasts for one command.
	briefPatience = time.Second
	// savePatience is how long a file that is being written holds up the rest of its skill.
	savePatience = 30 * time.Second
	// settlePatience is how long it holds up a command.
	settlePatience = 3 * time.Second
	// seedPatience is the pause in new directories after which an agent has finished installing its own skills.
	seedPatience = time.Second
	blindPoll    = 3 * time.Second
)

type cause int

const (
	forSave cause = iota
	forSeed
	forMove
	forDelete
	forBriefDelete
	forError
	forPoll
)

// retry is a directory that will be examined again although nothing may change in it.
type retry struct {
	why   cause
	since time.Time
	at    time.Time // zero once it is due
}

// waited returns for how long a directory has been waiting for the given cause.
func (b *batch) waited(dir string, why cause) time.Duration {
	if r := b.waiting[dir]; r != nil && r.why == why {
		return b.now.Sub(r.since)
	}
	return 0
}

// later has a directory examined again, the later the longer it has waited already.
func (b *batch) later(dir string, why cause) {
	waited := b.waited(dir, why)
	var delay time.Duration
	switch why {
	case forSave, forMove:
		delay = min(max(waited/4, folder.Quiet/2), 2*time.Second)
	case forSeed:
		delay = seedPatience - b.now.Sub(b.arrival)
	case forDelete:
		delay = deletePatience - waited
	case forBriefDelete:
		delay = briefPatience - waited
	default:
		delay = min(max(waited, 2*time.Second), 5*time.Minute)
	}
	b.retries[dir] = &retry{why: why, since: b.now.Add(-waited), at: b.opts.Now().Add(delay)}
}

// clear forgets a directory's problems and retry, as it is about to be looked at.
func (b *batch) clear(dir string) {
	if r := b.retries[dir]; r != nil {
		b.waiting[dir] = r
	}
	delete(b.retries, dir)
	delete(b.problems, dir)
}

// fail reports why a directory is not synced, and has it tried again.
func (b *batch) fail(dir string, err error) {
	if errors.Is(b.check(err), folder.ErrChanged) {
		b.later(dir, forSave)
		if b.waited(dir, forSave) > settlePatience {
			b.report(dir, dir, errors.New("an update waits until the program that is writing here closes the file"))
		}
		return
	}
	if b.waited(dir, forError) == 0 {
		b.opts.Log.Warn("not synced", "path", filepath.Join(b.Path(), dir), "error", err)
	}
	b.report(dir, dir, err)
	b.later(dir, forError)
}

// report lists a problem at a path until its directory is next examined.
func (b *batch) report(dir, at string, err error) {
	if fileErr := (*skill.FileError)(nil); errors.As(err, &fileErr) {
		at, err = path.Join(at, fileErr.Path), fileErr.Err
	}
	if p := (Problem{filepath.Join(b.Path(), at), err.Error()}); !slices.Contains(b.problems[dir], p) {
		b.problems[dir] = append(b.problems[dir], p)
	}
}
