package nacos

import (
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// contentOf names a version alike in Nacos and in every member's log.
func contentOf(tree skill.Tree) string { return bare(tree).Hash().String()[:32] }

// changeOf names a change of the log in a stamp.
func changeOf(id string) string { return skill.Sum([]byte(id)).String()[:12] }

// origin is what the log remembers of an import, as the ID of its Source.
type origin struct {
	content string
	number  string
	mended  bool // the log has more than Nacos does, so the import is worth uploading
}

func (o origin) id() string {
	if o.mended {
		return o.content + "+@" + o.number
	}
	return o.content + "@" + o.number
}

func originOf(s group.Source) (o origin, ok bool) {
	o.content, o.number, ok = strings.Cut(s.ID, "@")
	o.content, o.mended = strings.CutSuffix(o.content, "+")
	return o, ok && s.Mirror == mirrorName
}

// holds reports whether a change has an edition's content, or was imported from it.
func holds(c group.Change, e edition) bool {
	from, ok := originOf(c.Source)
	return ok && from.content == e.Content || contentOf(c.Files) == e.Content
}

// madeFrom returns the Origin of the bundle, which has this number in Nacos.
func (b *bundle) madeFrom(number string) func(group.Change) bool {
	s := b.stamp
	if s.number == number && b.intact() {
		return func(c group.Change) bool { return holds(c, edition{Content: s.base}) }
	}
	// Another client pulled the stamped upload, if there is one, or what a third has published.
	return func(c group.Change) bool {
		return c.Source.Mirror == mirrorName || holds(c, edition{Content: s.content})
	}
}
