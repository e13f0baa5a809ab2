package sim

import (
	"context"
	"errors"
	"strings"
	"time"

	"skillclaw/syncd"
)

// command is a `skillclaw skills` command. It first looks at what it would drop, as a
// careful person does, and returns that and the command itself; or nil if there is nothing to do.
type command func(ctx context.Context, p *person, e *syncd.Engine) (seen []token, run func() error)

// runCommand must be called without the world's lock.
func (w *world) runCommand(p *person, prepare command) {
	daemon := p.member.process
	if !daemon.running() {
		return
	}
	w.mu.Lock()
	for _, d := range p.member.disks { // so that no save slips in between the look and the command
		d.meddle = nil
		d.report()
	}
	w.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), around(w.random, 2*time.Second))
	defer cancel()
	if daemon.engine.Settle(ctx) != nil {
		return
	}
	seen, run := prepare(ctx, p, daemon.engine)
	if run == nil {
		return
	}
	err := run()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !daemon.dead.Load() {
		p.tell("is answered: %s", errorOr(err, "done"))
	}
	if err == nil {
		w.count[commands]++
	}
	if err == nil || daemon.dead.Load() || errors.Is(err, context.DeadlineExceeded) {
		w.ledger.excuse(commanded, seen...)
	}
}

func (p *person) types(format string, args ...any) {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.tell("runs: "+format, args...)
}

// diffed returns the tokens on a diff's lines that have the given sign.
func diffed(diff, sign string) (tokens []token) {
	for line := range strings.Lines(diff) {
		if line, ok := strings.CutPrefix(line, sign); ok {
			tokens = append(tokens, tokensIn([]byte(line))...)
		}
	}
	return tokens
}

// anySkill picks a skill, perhaps a removed one.
func (p *person) anySkill(ctx context.Context, e *syncd.Engine) (syncd.Listing, bool) {
	list, err := e.List(ctx, true)
	if err != nil || len(list) == 0 {
		return syncd.Listing{}, false
	}
	return pick(p.world.random, list), true
}

// addedSince returns what the latest version has that the numbered one lacks.
func addedSince(ctx context.Context, e *syncd.Engine, name string, number int) ([]token, error) {
	_, _ = e.Diff(ctx, name, []int{number}) // this one may wait for the store, while the skill changes
	diff, err := e.Diff(ctx, name, []int{number})
	return diffed(diff, "+"), err
}

func remove(ctx context.Context, p *person, e *syncd.Engine) ([]token, func() error) {
	s, ok := p.anySkill(ctx, e)
	if !ok {
		return nil, nil
	}
	seen, err := addedSince(ctx, e, s.Name, 0)
	if err != nil {
		return nil, nil
	}
	p.types("remove %s", s.Name)
	return seen, func() error { return e.Remove(ctx, s.Name) }
}

// pin pins a skill, or unpins it if it is pinned.
func pin(ctx context.Context, p *person, e *syncd.Engine) ([]token, func() error) {
	s, ok := p.anySkill(ctx, e)
	if !ok {
		return nil, nil
	}
	p.types("pin %s: %v", s.Name, !s.Pinned)
	return nil, func() error { return e.Pin(ctx, s.Name, !s.Pinned) }
}

func restore(ctx context.Context, p *person, e *syncd.Engine) ([]token, func() error) {
	list, listErr := e.List(ctx, true)
	status, err := e.Status(ctx)
	names := status.ByFolder[p.path].Hidden
	for _, s := range list {
		if s.Removed {
			names = append(names, s.Name)
		}
	}
	if err != nil || listErr != nil || len(names) == 0 {
		return nil, nil
	}
	name := pick(p.world.random, names)
	p.types("restore %s", name)
	return nil, func() error { return e.Restore(ctx, []string{name}) }
}

func rollback(ctx context.Context, p *person, e *syncd.Engine) ([]token, func() error) {
	s, ok := p.anySkill(ctx, e)
	if !ok || s.Version < 2 {
		return nil, nil
	}
	return rollbackTo(s.Name, max(1, s.Version-1-p.world.random.IntN(3)))(ctx, p, e)
}

func rollbackTo(name string, number int) command {
	return func(ctx context.Context, p *person, e *syncd.Engine) ([]token, func() error) {
		seen, err := addedSince(ctx, e, name, number)
		if err != nil {
			return nil, nil
		}
		p.types("rollback %s %d", name, number)
		return seen, func() error { return e.Rollback(ctx, name, number) }
	}
}

// purge erases an old version, which takes nothing from the latest.
func purge(ctx context.Context, p *person, e *syncd.Engine) ([]token, func() error) {
	s, ok := p.anySkill(ctx, e)
	if !ok || s.Version < 2 {
		return nil, nil
	}
	number := 1 + p.world.random.IntN(s.Version-1)
	p.types("purge %s %d", s.Name, number)
	return nil, func() error {
		_, err := e.Purge(ctx, s.Name, []int{number})
		return err
	}
}

// acceptPurged sends a version that is held because it brings back a purged file.
func acceptPurged(ctx context.Context, p *person, e *syncd.Engine) ([]token, func() error) {
	status, _ := e.Status(ctx)
	for _, problem := range status.Problems {
		if _, name, ok := strings.Cut(problem.Message, "was purged; take it out, or run `skillclaw skills accept "); ok {
			name = strings.TrimSuffix(name, "`")
			p.types("accept %s", name)
			return nil, func() error { return e.Accept(ctx, name) }
		}
	}
	return nil, nil
}

func resolve(ctx context.Context, p *person, e *syncd.Engine) (seen []token, run func() error) {
	status, err := e.Status(ctx)
	if err != nil || len(status.Conflicts) == 0 {
		return nil, nil
	}
	c := pick(p.world.random, status.Conflicts)
	r := syncd.Resolution{Skill: c.Skill, Folder: c.Folder, Keep: pick(p.world.random, []string{"mine", "theirs"})}
	diff, err := e.Diff(ctx, c.Skill, nil)
	if err != nil {
		return nil, nil
	}
	if r.Keep == "mine" {
		seen = diffed(diff, "-")
	}
	p.types("resolve %s --keep %s --folder %q", r.Skill, r.Keep, r.Folder)
	return seen, func() error {
		_, err := e.Resolve(ctx, r)
		return err
	}
}
