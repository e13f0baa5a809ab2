package nacos

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/syncd/mirror"
)

// backlog returns the versions to import, oldest first: all since the last that
// was seen here, because other clients publish over each other, and from any of
// them. A label other than latest is moved by hand, and picks just one version.
func (v *visit) backlog(ctx context.Context, labelled version) (unseen []mirror.Version, err error) {
	passed, last := v.remote.index(v.note.Passed), v.remote.index(labelled.Number)
	first := min(passed+1, last)
	if v.label != latest || v.head == nil {
		first = last
	}
	anchored := passed >= 0
	var size int64
	for _, c := range slices.Backward(v.remote.Versions[first : last+1]) {
		if c.Status != statusOnline {
			continue
		}
		if size > skill.MaxSize {
			v.note.Flaw = fmt.Sprintf("too much was published at once, so version %s and earlier ones were not imported", c.Number)
			break
		}
		e, err := v.edition(ctx, c)
		if err != nil {
			return nil, err
		}
		if e.merged() && v.uploaded(e) || v.imported(e) {
			anchored = true
			break
		}
		// A version that the log knows is news only as a deliberate return to it.
		if e.Content != "" && e.Invalid == "" && (!v.logged(e) || e.merged() && e.Base != noBase) {
			b, err := v.bundle(ctx, c.Number)
			if err != nil {
				return nil, err
			}
			unseen, size = append(unseen, v.toImport(c, e, b, passed >= 0 || e.merged() && v.logged(edition{Content: e.Base}))), size+b.tree.Size()
		}
		delete(v.bundles, c.Number)
	}
	if !anchored {
		unseen = unseen[:min(len(unseen), 1)] // the rest is from before this log met the skill
	}
	slices.Reverse(unseen)
	for len(unseen) > 0 && v.head != nil && strings.HasPrefix(unseen[0].ID, contentOf(v.head.Files)) {
		unseen = unseen[1:] // another member made the same change
	}
	return unseen, nil
}

func (v *visit) toImport(of version, e edition, b *bundle, acquainted bool) mirror.Version {
	var head skill.Tree
	if v.head != nil {
		head = v.head.Files
	}
	files, lost := b.mend(head, v.log)
	from := origin{content: e.Content, number: of.Number}
	if len(lost) > 0 {
		v.note.Flaw = fmt.Sprintf("Nacos damaged %s in version %s, which was imported without it", strings.Join(lost, ", "), of.Number)
	} else {
		from.mended = !maps.EqualFunc(files, b.files, bytes.Equal)
	}
	if !b.stored.commented() {
		files[skill.Entrypoint] = restyle(files[skill.Entrypoint], v.models(e, b))
	}
	return mirror.Version{
		Skill:  v.name,
		ID:     from.id(),
		Files:  files,
		Author: cmp.Or(strings.Trim(of.Author, "-"), mirrorName), // a server without logins says "-"
		Time:   time.UnixMilli(of.Created),
		Reason: strings.TrimSuffix("version "+of.Number+" in Nacos: "+of.Message, ": "),
		Sequel: acquainted && b.stamp != stamp{},
		Origin: b.madeFrom(of.Number),
	}
}

// models returns the logged documents whose layout an import should follow, starting with the one it was made from.
func (v *visit) models(e edition, b *bundle) []document {
	source := edition{Content: b.stamp.content}
	if e.merged() && !v.logged(e) {
		source.Content = e.Base
	}
	var sources, others []document
	for _, c := range v.recent() {
		switch doc, err := v.document(c.Files); {
		case err != nil: // only the head's files are sure to be at hand
		case holds(c, source):
			sources = append(sources, doc)
		default:
			others = append(others, doc)
		}
	}
	return append(sources, others...)
}

// refuse notes that the log would not take a version.
func (v *visit) refuse(version mirror.Version, why error) {
	if e := &v.note.Labelled; strings.HasPrefix(version.ID, e.Content) && e.Invalid == "" {
		e.Invalid = why.Error()
		v.note.Flaw = fmt.Sprintf("version %s in Nacos was not imported: %s", e.Number, e.Invalid)
	}
}
