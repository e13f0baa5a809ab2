package ledger

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/proposal"
)

const (
	skillsDir    = "skills/"
	topicsDir    = "topics/"
	usesDir      = "uses/"
	lessonsDir   = "lessons/"
	proposalsDir = "proposals/"
)

// Subject is what evidence is about: a skill, or a topic that has none.
type Subject string

// OfSkill returns a skill's subject.
func OfSkill(name string) Subject { return Subject(skillsDir + hashed(name)) }

// OfTopic returns the subject for a key of evidence.Topics.
func OfTopic(key string) Subject { return Subject(topicsDir + key) }

// IsTopic reports whether the subject is no skill.
func (s Subject) IsTopic() bool { return strings.HasPrefix(string(s), topicsDir) }

func (s Subject) dir() string { return rootDir + string(s) + "/" }

// Entry is a lesson, or a use of a skill. Its key says all this, so a listing is enough to count and to choose.
type Entry struct {
	ID   string // of the lesson, or of the use's finding
	Time time.Time
	Tree string // the start of the hash of the version that was used
	Well bool
}

func entryName(f *evidence.Finding, id string, more ...string) string {
	return strings.Join(append([]string{fmt.Sprintf("%012d", f.Time.Unix()), strings.ReplaceAll(id, "/", "-")}, more...), "_")
}

func parseEntry(name string) (e Entry, ok bool) {
	fields := append(strings.Split(name, "_"), "", "", "")
	seconds, err := strconv.ParseInt(fields[0], 10, 64)
	return Entry{strings.ReplaceAll(fields[1], "-", "/"), time.Unix(seconds, 0), fields[2], fields[3] == "true"}, err == nil && fields[1] != ""
}

// Dossier is all that is known of a subject.
type Dossier struct {
	Subject
	Uses, Lessons []Entry // newest first
	Latest        time.Time
	Records       []*Record // oldest first
	last          int       // the highest number that is taken
}

// Dossier reads a subject's.
func (l Ledger) Dossier(ctx context.Context, s Subject) (*Dossier, error) {
	objects, err := l.list(ctx, s.dir())
	if err != nil {
		return nil, err
	}
	d, decided := &Dossier{Subject: s}, map[int]bool{}
	for _, o := range slices.Backward(objects) {
		dir, name, _ := strings.Cut(o.Key, "/")
		if dir += "/"; dir == proposalsDir {
			digits, isVerdict := strings.CutSuffix(name, verdictSuffix)
			number, _ := strconv.Atoi(digits)
			if d.last, decided[number] = max(d.last, number), decided[number] || isVerdict; isVerdict || number < 1 {
				continue
			}
			if r, err := l.record(ctx, place{s, number}, decided[number]); err != nil {
				return nil, err
			} else if r != nil {
				d.Records = append(d.Records, r)
			}
		} else if e, ok := parseEntry(name); ok {
			if dir == usesDir {
				d.Uses = append(d.Uses, e)
			} else {
				d.Lessons = append(d.Lessons, e)
			}
			if e.Time.After(d.Latest) {
				d.Latest = e.Time
			}
		}
	}
	slices.Reverse(d.Records)
	return d, nil
}

// Proposals returns those of the records.
func (d *Dossier) Proposals() (all []*proposal.Proposal) {
	for _, r := range d.Records {
		all = append(all, r.Proposal)
	}
	return all
}

// Pending returns the lessons that no engine has read, and those that were read and still wait for more. Both are newest first.
func (d *Dossier) Pending() (unread, waiting []string) {
	read, spent, voided := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, r := range d.Records {
		for _, id := range r.Read {
			if r.Status == proposal.Outdated && !voided[id] { // it gets one more try, on the version that overtook it
				voided[id], read[id] = true, false
				continue
			}
			stands := r.Status != proposal.Outdated && (r.Status != proposal.Rejected || r.By != "")
			read[id], spent[id] = true, spent[id] || r.Action == proposal.Skip || stands && slices.Contains(r.Cited, id)
		}
	}
	for _, e := range d.Lessons {
		if !read[e.ID] {
			unread = append(unread, e.ID)
		} else if !spent[e.ID] {
			waiting = append(waiting, e.ID)
		}
	}
	return unread, waiting
}

// Answered reports whether an occasion has had its proposal. One that was overtaken gets a second.
func (d *Dossier) Answered(occasion string) bool {
	tries := 0
	for _, r := range d.Records {
		if r.Occasion == occasion {
			if tries++; r.Status != proposal.Outdated {
				return true
			}
		}
	}
	return tries > 1
}
