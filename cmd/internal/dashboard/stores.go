package dashboard

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"skillclaw/cmd/internal/daemon"
	"skillclaw/evolve"
	"skillclaw/evolve/ledger"
	"skillclaw/evolve/validation"
	"skillclaw/syncd"
)

// Only so many of a store's sessions are read, since each is a request.
var scope = daemon.Scope{Sessions: 1000, DecidedJobs: 20}

// stores is what they have besides skills.
type stores struct {
	spaces   []daemon.Surveyed
	sessions []sessionRow // newest first
	stored   int          // counts those that were not read too
}

func (d *Dashboard) readStores(ctx context.Context, last stores) (now stores, err error) {
	const readsAtOnce = 4
	if now.spaces, err = daemon.Survey.Call(ctx, d.Dial, scope); err != nil {
		return now, err
	}
	now.spaces = slices.DeleteFunc(now.spaces, func(s daemon.Surveyed) bool { return !d.shows(s.Space) })
	had := map[[3]string]sessionRow{}
	for _, row := range last.sessions {
		had[[3]string{row.stored.Space, row.stored.Key, row.stored.Tag}] = row
	}
	for i, s := range now.spaces {
		if j := slices.IndexFunc(last.spaces, func(l daemon.Surveyed) bool { return l.Space == s.Space }); s.Error != "" && j >= 0 {
			now.spaces[i] = last.spaces[j] // what was known is better than nothing
			now.spaces[i].Error, s = s.Error, last.spaces[j]
		}
		for _, info := range s.Sessions {
			row := had[[3]string{s.Space, info.Key, info.Tag}]
			row.stored = daemon.StoredName{Space: s.Space, Info: info}
			now.sessions = append(now.sessions, row)
		}
		now.stored += s.Stored
	}
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for i, row := range now.sessions {
		if row.ID == "" {
			reads.Go(func() error { // `evolve status` tells of one that can't be read
				one, _ := daemon.ReadStored.Call(ctx, d.Dial, row.stored)
				now.sessions[i] = storedRow(row.stored, one)
				return nil
			})
		}
	}
	_ = reads.Wait()
	now.sessions = slices.DeleteFunc(now.sessions, func(row sessionRow) bool { return row.ID == "" })
	slices.SortStableFunc(now.sessions, func(a, b sessionRow) int { return b.Time.Compare(a.Time) })
	return now, nil
}

// troubles tells of the stores that can't be read now.
func (d *Dashboard) troubles(status daemon.Status) (all []string) {
	if len(status.Unreached) > 0 {
		return status.Unreached
	}
	stores := d.stores.get()
	if stores.Err != nil {
		all = append(all, stores.Err.Error())
	}
	for _, s := range stores.Value.spaces {
		if s.Error != "" {
			all = append(all, s.Error)
		}
	}
	return all
}

// sessionRow is a session in a list, wherever it is.
type sessionRow struct {
	ID, Title, Who, Project, Space string
	Time                           time.Time
	Turns, Failures                int
	Skills                         []string
	Outcome                        string // once evolution has read it

	stored daemon.StoredName
}

// trivial is the outcome of a session that was not worth a model's time. Nothing is known of it, so it is not listed.
const trivial = "trivial"

func storedRow(name daemon.StoredName, one evolve.Stored) sessionRow {
	row := sessionRow{Space: name.Space, stored: name}
	if f := one.Finding; f != nil {
		row.ID, row.Title, row.Who, row.Time, row.Outcome = f.Session, f.Task, f.User, f.Time, cmp.Or(string(f.Outcome), trivial)
		for _, u := range f.Uses {
			row.Skills = append(row.Skills, u.Skill)
		}
	} else if f := one.File; f != nil {
		row.ID, row.Who, row.Project, row.Time, row.Turns = f.ID, f.User, f.Project, f.Timestamp, len(f.Turns)
		for _, t := range f.Turns {
			row.Title, row.Failures, row.Skills = cmp.Or(row.Title, t.Headline()), row.Failures+t.Failures(), append(row.Skills, t.Skills()...)
		}
	}
	slices.Sort(row.Skills)
	row.Title, row.Skills = strings.Clone(clip(row.Title, 120)), slices.Compact(row.Skills)
	return row
}

func (s stores) jobs() (all []validation.Posted) {
	for _, space := range s.spaces {
		all = append(all, space.Jobs...)
	}
	return all
}

// outcomes returns those of a skill's versions, by the starts of their hashes. Its versions tell of its former names.
func (s stores) outcomes(c syncd.Card, versions ...syncd.Entry) map[string]ledger.Tally {
	all, names := map[string]ledger.Tally{}, map[string]bool{c.Name: true}
	for _, v := range versions {
		names[v.Name] = true
	}
	for _, space := range s.spaces {
		if space.Space != c.Space {
			continue
		}
		for name := range names {
			for tree, t := range space.Outcomes.Versions[ledger.OfSkill(name)] {
				all[tree] = ledger.Tally{all[tree][0] + t[0], all[tree][1] + t[1]}
			}
		}
	}
	return all
}

// keepsApart reports whether people have said of every two of some skills that they are no copies.
func (s stores) keepsApart(names []string) bool {
	for i, a := range names {
		for _, b := range names[:i] {
			if !slices.ContainsFunc(s.spaces, func(space daemon.Surveyed) bool { return space.Apart.Has(a, b) }) {
				return false
			}
		}
	}
	return true
}

// copies are the duplicates of one revision of the library.
type copies struct {
	revision [3]uint64
	groups   []daemon.Duplicates
}

func (d *Dashboard) findCopies(ctx context.Context, last copies) (now copies, _ error) {
	// The search has its index loaded, so that a person's own need not wait for that.
	page, err := daemon.Browse.Call(ctx, d.Dial, syncd.Query{Text: "skill"})
	if now.revision = [3]uint64{1 + page.Revision, uint64(page.Spaces["personal"]), uint64(page.Spaces["group"])}; err != nil || now.revision == last.revision {
		return last, err
	}
	now.groups, err = daemon.Dedupe.Call(ctx, d.Dial, false)
	if err != nil || !d.OnlyPersonal {
		return now, err
	}
	page, err = daemon.Browse.Call(ctx, d.Dial, syncd.Query{Space: d.space(), Limit: math.MaxInt32})
	personal := map[string]bool{}
	for _, c := range page.Cards {
		personal[c.Name] = true
	}
	now.groups = slices.DeleteFunc(now.groups, func(g daemon.Duplicates) bool {
		return slices.ContainsFunc(g.Skills, func(name string) bool { return !personal[name] })
	})
	return now, err
}
