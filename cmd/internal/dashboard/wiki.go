package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"skillclaw/evolve/wiki"
)

type wikiView struct {
	Path, Text string
	Pages      []wikiLink
	Known      bool
}

type wikiLink struct {
	Path, Name        string
	Pattern, Personal bool
}

func (d *Dashboard) wikiPage(r *http.Request, f *frame) (any, error) {
	pages := d.wiki.get()
	v := wikiView{Known: pages.Known}
	paths := slices.SortedFunc(maps.Keys(pages.Value), func(a, b string) int { return cmp.Or(cmp.Compare(path.Dir(a), path.Dir(b)), cmp.Compare(a, b)) })
	for _, p := range paths {
		l := wikiLink{p, strings.TrimSuffix(path.Base(p), ".md"), strings.Contains(p, "patterns/"), strings.HasPrefix(p, "personal/")}
		if !l.Pattern {
			l.Name = map[string]string{wiki.Index: "Index", wiki.Log: "Log", wiki.Ledger: "Proposals"}[path.Base(p)]
		}
		if !d.OnlyPersonal || l.Personal || f.Status.Group == "" {
			v.Pages = append(v.Pages, l)
		}
	}
	if v.Path = r.PathValue("path"); v.Path == "" && len(v.Pages) > 0 {
		v.Path = v.Pages[0].Path
	} else if _, ok := pages.Value[v.Path]; !ok && v.Path != "" {
		return nil, errNotFound
	}
	v.Text = wiki.ForPeople(pages.Value[v.Path])
	return v, nil
}
