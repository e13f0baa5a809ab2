package nacos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// write is one call that changes a skill in Nacos.
type write func() error

// advance makes the next write that brings the skill nearer to the log, if there is one.
func (v *visit) advance(ctx context.Context) error {
	next, err := v.plan(ctx)
	if next == nil {
		return err
	}
	if v.readOnly {
		v.unfinished = true
		return nil
	}
	err = next()
	if !v.stumbled && refused(err, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict) && v.moved(ctx) {
		v.stumbled, err = true, nil
	}
	v.wrote = err == nil
	return err
}

// moved reports whether someone has written to the skill since it was read.
func (v *visit) moved(ctx context.Context) bool {
	now, err := v.api.detail(ctx, v.name)
	return err == nil && now.fingerprint() != v.remote.fingerprint()
}

func (v *visit) plan(ctx context.Context) (write, error) {
	switch {
	case v.head == nil:
		return nil, nil
	case v.head.Removed:
		return v.retire(ctx), nil
	case v.remote.Name == "" && v.sent != "":
		return nil, problem{errors.New("the upload was accepted, but Nacos does not show it to this account")}
	case v.remote.Name == "":
		v.note.Labelled, v.note.Newest, v.note.Offered = edition{}, edition{}, offer{}
		return v.upload(ctx, "")
	case bool(v.remote.Offline) && v.restored():
		return func() error { return v.api.enable(ctx, v.name, true) }, nil
	}
	v.note.Retired, v.note.Public = "", v.note.Public && v.remote.Scope != scopePublic
	next, err := v.offer(ctx)
	if next == nil && err == nil && v.note.Public && !v.unfinished {
		// Last, so that a server without the route holds nothing else up.
		return func() error { return v.api.makePublic(ctx, v.name) }, nil
	}
	return next, err
}

// offer returns the next write towards having the head under the label.
func (v *visit) offer(ctx context.Context) (write, error) {
	if v.isHead(v.labelled()) && !v.repeat {
		v.noteOffer(v.note.Labelled.Number)
		v.note.Pending = false
		return v.withdraw(ctx)
	}
	newest := v.remote.newest()
	if newest.Number != "" {
		e, err := v.edition(ctx, newest)
		if err != nil {
			return nil, err
		}
		if v.note.Newest = e; v.isHead(e) {
			return v.promote(ctx, newest)
		}
	}
	return v.replace(ctx, newest)
}

// labelled returns the edition that readers of the label get.
func (v *visit) labelled() edition {
	if v.note.Labelled.Number != v.remote.Labels[v.label] {
		return edition{}
	}
	return v.note.Labelled
}

func (v *visit) isHead(e edition) bool {
	from, ok := originOf(v.head.Source)
	return e.Content == contentOf(v.head.Files) || ok && from.content == e.Content && !from.mended || v.means(v.head.Files, e)
}

func (v *visit) noteOffer(number string) {
	v.note.Offered = offer{Head: v.head.ID, Number: number, Over: v.remote.Labels[v.label]}
}

// retire takes the skill offline, once for each removal, so that whoever puts it back has the last word.
func (v *visit) retire(ctx context.Context) write {
	v.note.Pending = false
	if bool(v.remote.Offline) || v.note.Retired == v.head.ID {
		v.note.Retired = v.head.ID
		return nil
	}
	return func() error { return v.api.enable(ctx, v.name, false) }
}

// restored reports whether this log took the skill offline. Anyone else's doing stands.
func (v *visit) restored() bool {
	if v.note.Retired != "" || v.note.Offered != (offer{}) {
		return v.note.Retired != ""
	}
	return slices.ContainsFunc(v.history, func(c group.Change) bool { return c.Removed || c.From == v.name })
}

// withdraw deletes this log's draft, now that the labelled version is the head again.
func (v *visit) withdraw(ctx context.Context) (write, error) {
	if v.remote.Editing == "" {
		return nil, nil
	}
	if ours, err := v.ours(ctx, v.remote.find(v.remote.Editing)); !ours {
		return nil, err
	}
	return func() error {
		err := v.api.deleteDraft(ctx, v.name)
		if !lacksRoute(err) || v.sent == "" || v.mode == modeDraft || v.label != latest {
			return err
		}
		// It has just lost a race, and would block everyone. It becomes a copy of the winner, made from that, which changes nothing.
		v.repeat = true
		overwrite, err := v.upload(ctx, v.remote.Editing)
		if err != nil {
			return err
		}
		return overwrite()
	}, nil
}

// promote takes the version that holds the head as far as the publish mode says.
func (v *visit) promote(ctx context.Context, own version) (write, error) {
	v.noteOffer(own.Number)
	fresh := v.sent == v.note.Newest.Content // a replaced draft keeps its predecessor's verdict
	switch verdict := own.verdict(); {
	case own.Status == statusDraft && v.mode != modeDraft && (verdict == "" || fresh):
		if ours, err := v.ours(ctx, own); !ours {
			return nil, err
		}
		return func() error {
			v.sent, v.note.Pending = "", true
			return v.api.submit(ctx, v.name, own.Number)
		}, nil
	case verdict == verdictRejected && !fresh:
		return nil, problem{fmt.Errorf("version %s was rejected in review; the next edit will be offered in its place", own.Number)}
	case own.inReview():
		v.unfinished = true
		return nil, nil
	case v.mode != modeDirect:
	case own.Status == statusReviewing || own.Status == statusReviewed:
		return func() error {
			v.note.Pending = true
			return v.api.publish(ctx, v.name, own.Number, true)
		}, nil
	case own.Status == statusOnline && v.label != latest && (v.note.Pending || v.remote.Labels[v.label] == ""):
		return func() error { return v.api.label(ctx, v.remote.summary, v.label, own.Number) }, nil
	}
	v.note.Pending = false
	return nil, nil
}

// replace offers the head, which neither the labelled version nor the newest holds.
func (v *visit) replace(ctx context.Context, newest version) (write, error) {
	labelled, offered := v.labelled(), v.note.Offered
	if offered.Head != v.head.ID {
		offered = offer{}
	}
	switch {
	case newest.Number != labelled.Number && v.remote.find(offered.Number).Status == statusOnline:
		return nil, nil // it is there for whoever moves the label
	case bool(v.remote.Offline):
		return nil, problem{errors.New("it is offline in Nacos, so this version is not uploaded until someone puts it online")}
	case v.remote.working() != "":
		return v.reclaim(ctx, newest)
	}
	// Only a client that does not merge is answered, and once for each of its versions.
	spent := offered != offer{} && (labelled.merged() || labelled.Invalid != "" || labelled.Number == offered.Over)
	switch {
	case spent && labelled.Invalid != "":
		return nil, nil
	case spent && v.remote.index(offered.Number) < 0 && labelled.Number == offered.Over:
		return nil, problem{fmt.Errorf("version %s was deleted in Nacos; the next edit will be offered in its place", offered.Number)}
	case spent || labelled.merged() && v.overtaken(labelled):
		return nil, problem{fmt.Errorf("version %s in Nacos conflicts with the one here, or undoes it; roll back to it, or edit the skill to publish this one", labelled.Number)}
	}
	return v.upload(ctx, "")
}

// reclaim puts the head in place of the working version, if nothing is lost by it.
func (v *visit) reclaim(ctx context.Context, working version) (write, error) {
	if b := v.bundles[working.Number]; b != nil && v.sent != "" && b.stamp.content == v.sent && !b.intact() {
		return nil, v.discard(ctx, b)
	}
	switch ours, err := v.ours(ctx, working); {
	case err != nil:
		return nil, err
	case !ours && v.note.Newest.hidden():
		return nil, problem{fmt.Errorf("version %s is waiting in Nacos (%s), and can't be read at GET %s/version/download to see whose it is; this one follows once that is published or deleted", working.Number, working.Status, skillsPath)}
	case !ours:
		return nil, problem{fmt.Errorf("someone else's version %s is waiting in Nacos (%s); this one follows once that is published or deleted", working.Number, working.Status)}
	case working.Status == statusDraft:
		return v.upload(ctx, working.Number)
	case working.verdict() == verdictRejected:
		return func() error { return v.api.redraft(ctx, v.name, working.Number) }, nil
	case working.inReview():
		v.unfinished = true
	case v.mode == modeDirect:
		return func() error { return v.api.publish(ctx, v.name, working.Number, true) }, nil
	}
	return nil, nil // the head follows once that is published, as the mode intends
}

// discard deletes the draft that was just uploaded, which came back damaged, and says so.
func (v *visit) discard(ctx context.Context, damaged *bundle) error {
	changed := strings.Join(skill.Changed(bare(v.head.Files), damaged.tree), ", ")
	if err := v.api.deleteDraft(ctx, v.name); err != nil {
		return fmt.Errorf("this Nacos does not keep %s intact: %w", changed, err)
	}
	remote, err := v.api.detail(ctx, v.name)
	if err != nil {
		return err
	}
	v.remote = remote
	return problem{fmt.Errorf("this Nacos does not keep %s intact, so the upload was withdrawn", changed)}
}

// ours reports whether the working version is an upload from this log, and untouched since.
func (v *visit) ours(ctx context.Context, working version) (bool, error) {
	e, err := v.edition(ctx, working)
	if err != nil || !v.uploaded(e) {
		return false, err
	}
	asked := v.remote.find(e.Asked)
	if e.merged() || asked.Number == "" {
		return true, nil
	}
	// Either the number that it asked for was taken, or someone has begun a draft from a copy of that version.
	original, err := v.edition(ctx, asked)
	return err == nil && original.Content != e.Content, err
}

// upload sends the head as a new draft, or in place of the given one.
func (v *visit) upload(ctx context.Context, draft string) (write, error) {
	tree := v.head.Files
	if err := checkFit(v.name, tree); err != nil {
		return nil, problem{err}
	}
	doc, err := v.document(tree)
	if err != nil {
		return nil, err
	}
	s := stamp{draft, contentOf(tree), meaningOf(doc, tree), changeOf(v.head.ID), noBase}
	if labelled := v.labelled(); labelled.merged() || v.imported(labelled) {
		s.base = labelled.Content
	} else if labelled.Number == "" {
		s.base = cmp.Or(v.note.Base, noBase)
	}
	if draft == "" {
		s.number = nextNumber(v.remote.highest(v.note.Floor), doc.version())
	}
	return func() error {
		archive, err := pack(v.name, doc.protect(v.name, s), tree, v.log)
		if err != nil {
			return err
		}
		if err := v.api.upload(ctx, v.name, s.number, archive, draft != ""); err != nil {
			return err
		}
		v.sent, v.note.Newest = s.content, edition{}
		v.note.Sent = upload{Edition: edition{Content: s.content, Change: s.change, Base: s.base}}
		return nil
	}, nil
}
