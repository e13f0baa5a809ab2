package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"skillclaw/cmd/internal/control"
	"skillclaw/evolve"
	"skillclaw/evolve/tasks/suite"
	"skillclaw/evolve/wiki"
	"skillclaw/syncd"
)

// The calls behind `evolve wiki`, `tasks attach` and `tasks detach`.
const (
	ReadWiki    control.Method[none, wiki.Wiki]  = "read-wiki"
	ForgetPage  control.Method[string, none]     = "forget-page"
	AttachSuite control.Method[Attachment, none] = "attach-suite"
)

// Attachment gives a skill some tasks, or with none takes them away.
type Attachment struct {
	Skill string
	Tasks suite.Suite
}

// personalPages is where the personal wiki is shown, beside a group's.
const personalPages = "personal/"

// wikiCopy is what mounts show, since they may not wait for a store.
type wikiCopy struct {
	pages  atomic.Pointer[wiki.Wiki]
	looked chan struct{} // someone has, so it should be fetched again
}

func (c *wikiCopy) show() map[string]string {
	select {
	case c.looked <- struct{}{}:
	default:
	}
	if pages := c.pages.Load(); pages != nil {
		return *pages
	}
	return nil
}

// readWiki fetches every space's. The copy keeps the pages of a store that fails.
func (d *Daemon) readWiki(ctx context.Context, _ none) (all wiki.Wiki, err error) {
	all = wiki.Wiki{}
	spaces := d.spaces()
	for _, s := range spaces {
		dir := ""
		if s.Personal && len(spaces) > 1 {
			dir = personalPages
		}
		pages, loadErr := evolve.Open(s).Wiki().Load(ctx)
		for path, text := range pages {
			all[dir+path] = text
		}
		if old := d.wiki.pages.Load(); loadErr != nil && old != nil {
			kept := maps.Clone(*old)
			maps.DeleteFunc(kept, func(path, _ string) bool { return strings.HasPrefix(path, personalPages) != (dir != "") })
			maps.Copy(all, kept)
		}
		err = errors.Join(err, loadErr)
	}
	d.wiki.pages.Store(&all)
	return all, err
}

// refreshWiki fetches the copy, if a mount could show it.
func (d *Daemon) refreshWiki(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	if d.wiki.pages.Load() != nil {
		_, _ = d.readWiki(ctx, none{}) // the engine reports an outage
	}
}

// keepWiki fetches the copy when the first mount is made, after each look at it, and now and then if there is a wiki.
func (d *Daemon) keepWiki(ctx context.Context) {
	const every, atMostEvery = 15 * time.Minute, 2 * time.Second
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.wiki.looked:
			d.wiki.pages.CompareAndSwap(nil, &wiki.Wiki{})
		case <-time.After(every):
			if pages := d.wiki.pages.Load(); pages == nil || len(*pages) == 0 {
				continue
			}
		}
		d.refreshWiki(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(atMostEvery):
		}
	}
}

func (d *Daemon) forgetPage(ctx context.Context, page string) error {
	spaces := d.spaces()
	s := spaces[len(spaces)-1]
	path, personal := strings.CutPrefix(page, personalPages)
	if personal {
		s = spaces[0]
	}
	defer d.refreshWiki(ctx)
	found, err := evolve.Open(s).Wiki().Forget(ctx, path)
	if !found && err == nil {
		err = fmt.Errorf("%s can't be erased; the index follows the patterns", page)
	}
	return err
}

func (d *Daemon) attachSuite(ctx context.Context, in Attachment) (err error) {
	for _, s := range d.engine.Load().Spaces() {
		if err = evolve.Open(s).Attach(ctx, in.Skill, in.Tasks); !errors.Is(err, syncd.ErrElsewhere) {
			break
		}
	}
	return err
}
