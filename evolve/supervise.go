package evolve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/ledger"
	"skillclaw/evolve/probation"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
	"skillclaw/syncd/group"
)

// supervise undoes the versions by an engine that made a skill clearly worse, and reports those by a person.
func (c *cycle) supervise(ctx context.Context, d *ledger.Dossier, name string) error {
	s, err := c.library.Skill(ctx, name)
	if err != nil {
		return err
	}
	history, err := c.library.History(ctx, s.Name)
	if err != nil {
		return err
	}
	first, all := outcomes(history, d.Uses)
	for i, previous := 0, -1; i < len(history) && err == nil; i++ {
		if all[i].Total() == 0 {
			continue
		}
		// Each version since the last one that was used is a suspect. With none before, only this one is.
		suspects, earlier := history[i:i+1], probation.Record{}
		if previous >= 0 {
			suspects, earlier = history[previous+1:i+1], all[previous]
		}
		if previous = i; probation.Regressed(earlier, first[i]) {
			why := fmt.Sprintf("version %d served %d of %d sessions badly, against %d of %d before it", i+1, first[i].Bad, first[i].Total(), earlier.Bad, earlier.Total())
			err = c.answer(ctx, d, s, history, suspects, why, i == len(history)-1 && earlier.Total() > 0)
		}
	}
	return err
}

// outcomes counts conversations for each version: those of its probation, and all that used the same files, as after a rollback.
func outcomes(history []group.Change, uses []ledger.Entry) (first, all []probation.Record) {
	versions := map[string][]int{}
	for i, change := range history {
		if tree := fmt.Sprintf("%.16s", change.Files.Hash()); !change.Aside && !change.Removed {
			versions[tree] = append(versions[tree], i)
		}
	}
	failed := map[string]bool{}
	for _, u := range uses {
		failed[evidence.Conversation(u.ID)+u.Tree] = failed[evidence.Conversation(u.ID)+u.Tree] || !u.Well
	}
	first, all = make([]probation.Record, len(history)), make([]probation.Record, len(history))
	for _, u := range slices.Backward(uses) {
		bad, uncounted := failed[evidence.Conversation(u.ID)+u.Tree]
		if delete(failed, evidence.Conversation(u.ID)+u.Tree); !uncounted || versions[u.Tree] == nil {
			continue
		}
		used := versions[u.Tree][0]
		for _, i := range versions[u.Tree] {
			if all[i].Add(!bad); history[i].Time.Unix() <= u.Time.Unix() {
				used = i
			}
		}
		if first[used].Total() < probation.Sessions && u.Time.Sub(history[used].Time) <= probation.Lasts {
			first[used].Add(!bad)
		}
	}
	return first, all
}

// answer deals with a regression. If no engine is to blame, it is worth reporting only of the latest version.
func (c *cycle) answer(ctx context.Context, d *ledger.Dossier, s syncd.Skill, history, suspects []group.Change, why string, latest bool) error {
	alert := ""
	if latest {
		alert = fmt.Sprintf("%s; `skillclaw skills diff %s` shows what changed, and `skillclaw skills rollback` undoes it", why, s.Name)
	}
	for _, change := range slices.Backward(suspects) {
		if change.Evolved == nil || change.Evolved.Undoes != "" || change.Evolved.Engine == syncd.Mediator || change.Removed {
			continue
		}
		if alert = ""; slices.ContainsFunc(history, func(later group.Change) bool { return later.ID == undoID(change) }) {
			continue
		}
		err := c.undo(ctx, s.Name, history, change, "undone: "+why)
		if errors.Is(err, syncd.ErrOutdated) {
			// An engine's later change is on probation itself.
			if history[len(history)-1].Evolved == nil {
				alert = fmt.Sprintf("%s, and later edits keep it from being undone; see `skillclaw skills log %s`", why, s.Name)
			}
			break
		} else if err != nil {
			return err
		}
		c.note(&proposal.Proposal{ID: change.ID, Action: proposal.Undo, Skill: s.Name, Version: s.Version, Reason: why, Verdict: proposal.Verdict{Status: proposal.Published}}, false)
		for _, r := range d.Records {
			if r.ID == change.ID {
				r.Status, r.Why = proposal.Undone, why
			}
		}
	}
	if alert == "" {
		return nil
	}
	c.Log.Warn("a skill has got worse", "skill", s.Name, "detail", alert)
	return c.ledger.Raise(ctx, ledger.Alert{Skill: s.Name, Version: s.Version, Message: alert})
}

func undoID(change group.Change) string { return change.ID + "-undone" }

// undo publishes the reverse of an engine's change, which keeps the edits that came after it.
func (s *Space) undo(ctx context.Context, name string, history []group.Change, change group.Change, reason string) error {
	evolved := group.Evolved{Engine: "probation", Undoes: change.ID}
	for i, merged := range change.Evolved.Merged {
		err := s.revive(ctx, syncd.Patch{ID: fmt.Sprint(undoID(change), "-", i), Skill: merged, Revives: true, Reason: "split from " + name + " again", Evolved: evolved})
		if err != nil {
			return err
		}
	}
	var before skill.Tree // nil retires a skill that the change made
	for _, earlier := range history[:slices.IndexFunc(history, func(c group.Change) bool { return c.ID == change.ID })] {
		if !earlier.Aside {
			before = earlier.Files
		}
	}
	err := errors.Join(s.library.Recall(ctx, history, before), s.library.Recall(ctx, history, change.Files))
	if errors.Is(err, skill.ErrNoBlob) {
		return fmt.Errorf("%w: %w", syncd.ErrOutdated, err)
	}
	if err == nil && !before.Equal(change.Files) {
		err = s.publish(ctx, syncd.Patch{ID: undoID(change), Skill: name, Base: change.Files, Files: before, Reason: reason, Evolved: evolved})
	}
	if err != nil {
		return err
	}
	records, err := s.ledger.Find(ctx, change.ID)
	if len(records) == 1 {
		err = errors.Join(s.ledger.Note(ctx, records[0], proposal.Undone, reason), s.chronicle(ctx, records[0]))
	}
	return err
}

// revive brings a merged skill back, unless someone has.
func (s *Space) revive(ctx context.Context, p syncd.Patch) error {
	history, err := s.library.History(ctx, p.Skill)
	if err != nil || len(history) < 2 || !history[len(history)-1].Removed {
		return err
	}
	if err := s.library.Recall(ctx, history, history[len(history)-2].Files); err != nil {
		return err
	}
	return s.publish(ctx, p)
}
