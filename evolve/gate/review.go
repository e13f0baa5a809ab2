package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
	"skillclaw/syncd/merge"
)

// review is a proposal, and what the stages need to know of it.
type review struct {
	*proposal.Proposal
	Evidence
	added, removed []string
	before         string // the text files of the base
	taken          string // those of the skills that it merges in
	cited          []evidence.Item

	was, is []lint.Finding // set by the first stage
	holds   []string       // why a person must see it
}

func newReview(p *proposal.Proposal, e Evidence) (r *review, err error) {
	r = &review{Proposal: p, Evidence: e}
	if r.added, r.removed, err = p.Lines(); err != nil {
		return nil, err
	}
	if r.before, err = r.textOf(p.Base); err != nil {
		return nil, err
	}
	for _, source := range p.Merged {
		text, err := r.textOf(source.Files)
		if err != nil {
			return nil, err
		}
		r.taken += text
	}
	cited := slices.DeleteFunc(slices.Clone(e.Lessons), func(item evidence.Item) bool { return !slices.Contains(p.Cited, item.ID) })
	r.cited = evidence.Weigh(cited, e.Latest)
	return r, nil
}

// textOf joins the names and the text files of a version.
func (r *review) textOf(t skill.Tree) (string, error) {
	var all strings.Builder
	for _, f := range t {
		all.WriteString(f.Path + "\n")
		if f.Size > skill.MaxDocumentSize {
			continue
		}
		data, err := r.Blob(f.Hash)
		if err != nil {
			return "", err
		}
		if merge.IsText(data) {
			all.Write(append(data[:len(data):len(data)], '\n'))
		}
	}
	return all.String(), nil
}

func (r *review) hold(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(r.holds, reason) {
		r.holds = append(r.holds, reason)
	}
}

// memory refuses a change that has been tried. Only one that a model turned down gets another try, on more evidence.
func memory(_ context.Context, r *review) (string, error) {
	added := slices.DeleteFunc(slices.Clone(r.added), func(line string) bool { return strings.HasPrefix(line, "name:") })
	r.Print = fmt.Sprintf("%.16s", skill.Sum(fmt.Appendf(nil, "%q %q %v", added, r.removed, r.Merged)))
	for _, p := range r.Earlier {
		switch {
		case p.Print != r.Print || p.Status == proposal.Outdated:
		case p.Status == proposal.Rejected && p.By == "" && len(r.Sessions) > len(p.Sessions):
		default:
			return "", refuse("the same change was proposed as %s, which is %s", p.ID, p.Status)
		}
	}
	return "", nil
}

// plain returns a text with single spaces.
func plain(text string) string { return strings.Join(strings.Fields(text), " ") }
