package nacos

import (
	"context"
	"errors"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

const maxCompared = 20

// edition tells what a version holds, from the notes if it can.
func (v *visit) edition(ctx context.Context, of version) (edition, error) {
	e := edition{Number: of.Number, Created: of.Created, Stage: of.stage()}
	for _, noted := range []edition{v.note.Labelled, v.note.Newest} {
		if noted.Number == e.Number && noted.Created == e.Created && noted.Stage == e.Stage && of.Status != statusDraft && !noted.hidden() {
			return noted, nil
		}
	}
	b, err := v.bundle(ctx, of.Number)
	switch {
	case errors.Is(err, errHidden):
		if sent := v.note.Sent.Edition; sent.Number == e.Number && of.Status != statusOnline {
			e.Content, e.Asked, e.Change, e.Base = sent.Content, sent.Number, sent.Change, sent.Base
		}
		return e, nil
	case errors.As(err, new(problem)):
		e.Invalid = err.Error()
		return e, nil
	case err != nil:
		return edition{}, err
	}
	if e.Content = b.content(); !b.stored.commented() {
		e.Meaning = b.meaning
	}
	if b.intact() {
		e.Asked, e.Change, e.Base = b.stamp.number, b.stamp.change, b.stamp.base
	} else if !v.logged(e) {
		recent := v.recent()
		if i := slices.IndexFunc(recent, func(c group.Change) bool { return v.means(c.Files, e) }); i >= 0 {
			e.Content = contentOf(recent[i].Files)
		}
	}
	return e, nil
}

// hidden reports whether there is no telling what the version holds.
func (e edition) hidden() bool { return e.Content == "" && e.Invalid == "" }

// findSent ties the last upload to the draft that it made, and forgets it once that is gone or written over.
func (v *visit) findSent() {
	sent := &v.note.Sent
	if sent.Edition.Content != "" && sent.Edition.Number == "" {
		draft := v.remote.find(v.remote.working())
		sent.Edition.Number, sent.Edition.Created, sent.Updated = draft.Number, draft.Created, draft.Updated
	}
	now := v.remote.find(sent.Edition.Number)
	edited := now.Status == statusDraft && now.Updated != sent.Updated && now.verdict() != verdictRejected
	if now.Number == "" || now.Created != sent.Edition.Created || edited {
		*sent = upload{}
	}
}

// means reports whether a logged version differs from the edition in nothing that the server keeps.
func (v *visit) means(tree skill.Tree, e edition) bool {
	if e.Meaning == "" {
		return false
	}
	doc, err := v.document(tree)
	return err == nil && meaningOf(doc, tree) == e.Meaning
}

// recent returns the last versions that have files, newest first. Older ones are not worth reading to compare.
func (v *visit) recent() []group.Change {
	recent := slices.Clone(v.history[max(0, len(v.history)-maxCompared):])
	slices.Reverse(recent)
	return slices.DeleteFunc(recent, func(c group.Change) bool { return len(c.Files) == 0 })
}

// document returns a logged version's SKILL.md.
func (v *visit) document(tree skill.Tree) (document, error) {
	text, err := v.log.Blob(tree.Get(skill.Entrypoint).Hash)
	if err != nil {
		return document{}, err
	}
	doc, err := parseDocument(text)
	if err != nil {
		return document{}, problem{err}
	}
	return doc, nil
}

// bundle downloads a version, once for each read.
func (v *visit) bundle(ctx context.Context, number string) (*bundle, error) {
	if b := v.bundles[number]; b != nil {
		return b, nil
	}
	archive, err := v.api.download(ctx, v.name, v.remote.find(number))
	if errors.Is(err, skill.ErrTooLarge) {
		return nil, problem{skill.ErrTooLarge}
	}
	if err != nil {
		return nil, err
	}
	b, err := openBundle(v.name, archive)
	if err != nil {
		return nil, problem{err}
	}
	v.bundles[number] = b
	return b, nil
}

func (v *visit) logged(e edition) bool {
	return slices.ContainsFunc(v.history, func(c group.Change) bool { return holds(c, e) })
}

// imported reports whether this very version was imported, and not just one like it.
func (v *visit) imported(e edition) bool {
	return slices.ContainsFunc(v.history, func(c group.Change) bool {
		from, ok := originOf(c.Source)
		return ok && from.number == e.Number && from.content == e.Content
	})
}

// uploaded reports whether the edition is, or is a copy of, an upload from this log.
func (v *visit) uploaded(e edition) bool {
	return slices.ContainsFunc(v.history, func(c group.Change) bool { return changeOf(c.ID) == e.Change })
}
