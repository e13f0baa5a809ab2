package wiki

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"skillclaw/evolve/agent"
)

const area = "wiki"

// Show puts the pages in a workspace.
func (w Wiki) Show(ws *agent.Workspace) {
	for path, text := range w {
		ws.Add(area+"/"+path, text)
	}
}

// Maintain has an agent distil the sessions of a workspace into patterns. A page that it deletes stays.
func (w Wiki) Maintain(ctx context.Context, a agent.Agent, ws *agent.Workspace, id, subject string) (u Update, err error) {
	u = Update{ID: id, Title: time.Now().UTC().Format(time.DateOnly) + " " + subject, Before: maps.Clone(w)}
	w.Show(ws)
	u.Account, err = a.Do(ctx, agent.Job{
		Name: "maintain", Message: fmt.Sprintf("Bring the wiki up to date with the sessions on %s.", subject), Workspace: ws, Area: area + "/patterns",
		Check: func() error { _, faults := w.written(ws); return faults },
	})
	u.Pages, _ = w.written(ws) // a page with a bad name is left out, and a long one is cut
	return u, err
}

func (w Wiki) written(ws *agent.Workspace) (pages Wiki, faults error) {
	const mostAtOnce = 10
	pages = Wiki{}
	for _, f := range ws.Under(area) {
		text, err := ws.Text(area + "/" + f.Path)
		switch {
		case err != nil || text == w[f.Path] || text == "":
			faults = errors.Join(faults, err)
		case !isPattern(f.Path):
			faults = errors.Join(faults, fmt.Errorf("%s is not patterns/NAME.md, with a name of lower-case words and hyphens", f.Path))
		case len(pages) == mostAtOnce:
			return pages, errors.Join(faults, fmt.Errorf("at most %d pages may change at once", mostAtOnce))
		default:
			if pages[f.Path] = text; len(text) > longestPattern {
				faults = errors.Join(faults, fmt.Errorf("%s has %d bytes, and the limit is %d", f.Path, len(text), longestPattern))
			}
		}
	}
	return pages, faults
}
