package syncd

import (
	"cmp"
	"fmt"

	"skillclaw/syncd/group"
)

// importedConflict is for a version from a mirror that did not merge. It takes the place of its author's last.
func importedConflict(r *group.Rejected, removed bool) *conflict {
	reason := fmt.Sprintf("a version by %s came through a mirror, and %s", r.Author, r.Reason)
	if removed {
		reason = fmt.Sprintf("%s edited it through a mirror, and it was removed here", r.Author)
	}
	return &conflict{Skill: r.Skill, ID: "by " + r.Author, Mine: r.Files, Shared: true, Imported: true, Reason: reason}
}

// resolveImported ends such a conflict. The history has both sides, so nothing needs saving.
// Even keeping the latest version makes a new one, which tells the mirror that a person chose it.
func (e *Engine) resolveImported(c *conflict, r Resolution) error {
	space := cmp.Or(e.library.group, e.library.personal)
	head := space.Head(c.Skill)
	if r.Keep == "both" {
		if err := e.mayKeepAs(r.As, head.Live()); err != nil {
			return err
		}
		beside := e.change(r.As, "kept beside "+c.Skill+" to resolve a conflict")
		beside.Files = head.Files
		if err := e.queue(space, beside, ""); err != nil {
			return err
		}
	}
	change := e.change(c.Skill, "conflict resolved in favour of this version")
	if r.Keep != "mine" {
		change.Files = c.Mine
	} else if head.Live() {
		change.Files = head.Files
	}
	if change.Files != nil {
		if err := e.queue(space, change, ""); err != nil {
			return err
		}
	}
	return e.dismiss([]*conflict{c})
}
