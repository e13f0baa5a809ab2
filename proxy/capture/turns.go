package capture

import (
	"errors"
	"maps"
	"slices"
	"time"

	"skillclaw/fs/folder"
	"skillclaw/proxy/session"
)

// mostPerPart is the size at which a session is closed though it goes on.
const mostPerPart = 16 << 20

// admit adds a new session, and decides whether the group may ever read it.
func (r *Recorder) admit(s *record) {
	if settings := r.settings.Load(); settings.shares(s.Started) {
		s.Group, s.Lessons = settings.Group.ID, settings.Lessons
	}
	if parent := r.index.byID[s.Parent]; parent != nil {
		s.Forgotten = parent.Forgotten
	}
	s.Touched = time.Now()
	r.index.byID[s.ID] = s
	r.queue.add(s)
}

// shares reports whether the group gets sessions that began at a time.
func (s *Settings) shares(started time.Time) bool {
	return s.Share && s.Group.ID != "" && !started.Before(s.Joined)
}

func (r *Recorder) excludes(project string) bool {
	dirs := r.settings.Load().Exclude
	if len(dirs) == 0 || project == "" {
		return false
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return folder.Within(project, dir) || folder.Within(r.resolve(project), r.resolve(dir))
	})
}

// addTurn makes t a session's last turn.
func (r *Recorder) addTurn(s *record, t *session.Turn, secrets []string) {
	n := len(s.marks)
	if n == 0 {
		r.index.noteOpening(s, openingOf(t))
	}
	r.queue.mark(s, n, t.Key)
	r.index.noteTurn(s, t.Key)
	for _, task := range t.Delegated() {
		r.index.byTask[session.Hash(task)] = s
	}
	if s.Forgotten {
		return
	}
	s.Expired = false
	r.prepare(s, t, secrets)
	if t.Prompt != "" {
		s.prompts++
	}
	r.queue.putTurn(s, n, t, 0)
	r.countUses(s.summarize(t, 0), t.Time)
	if s.Touched, s.Waiting = time.Now(), t.Waiting(); s.openBytes > mostPerPart && !s.Waiting {
		r.close(s)
	}
}

// mergeTurn adds to a turn what another sight of it shows.
func (r *Recorder) mergeTurn(s *record, n int, other *session.Turn, secrets []string) error {
	last := n == len(s.marks)-1
	if n < s.closed() {
		// A stored file never changes, so results that come too late for one start the next.
		if last && s.Waiting && len(other.Results) > 0 {
			other.Prompt, other.Response, other.Reasoning, other.Usage = "", "", "", session.Usage{}
			r.addTurn(s, other, secrets)
			s.Waiting = false
		}
		return nil
	}
	t, size, err := r.queue.turn(s, n)
	if t == nil || err != nil {
		return err
	}
	failed := t.Failures()
	if r.prepare(s, other, secrets); !t.Merge(*other) {
		return nil
	}
	r.queue.putTurn(s, n, t, size)
	r.countUses(s.summarize(t, failed), t.Time)
	if s.Touched = time.Now(); last {
		s.Waiting = t.Waiting()
	}
	return nil
}

// prepare readies a turn for the disk.
func (r *Recorder) prepare(s *record, t *session.Turn, secrets []string) {
	t.Redact(slices.Concat(secrets, r.settings.Load().Secrets))
	r.noteSkills(s, t)
}

// close queues a session's open turns for upload.
func (r *Recorder) close(s *record) {
	if s.open() {
		s.close()
		r.queue.save(s)
		r.uploader.wake()
	}
}

func (r *Recorder) closeAll() {
	for _, s := range r.queue.records {
		r.close(s)
	}
}

func (r *Recorder) closeIdle() {
	for _, s := range r.queue.records {
		if quiet := time.Since(s.Touched).Abs(); quiet > waitAtMost || quiet > idleAfter && s.asking == 0 && !s.Waiting {
			r.close(s)
		}
	}
}

var errFull = errors.New("the queue is full")

// makeRoom drops this machine's copies of uploaded sessions, oldest first, when the queue is at its limit.
// What no store has yet is never dropped: recording stops instead.
func (r *Recorder) makeRoom() error {
	limit := r.settings.Load().MaxBytes
	if limit == 0 {
		return nil
	}
	if r.queue.bytes >= limit && r.mayEvict {
		for _, s := range slices.SortedFunc(maps.Values(r.queue.records), func(a, b *record) int { return a.Touched.Compare(b.Touched) }) {
			if r.mayEvict = r.queue.bytes < limit*9/10; r.mayEvict {
				break
			}
			if s.Bytes > 0 && !s.open() && !s.unsent() {
				r.queue.dropTurns(s)
			}
		}
	}
	if r.queue.bytes < limit {
		return nil
	}
	r.closeAll() // so that they can leave
	return errFull
}
