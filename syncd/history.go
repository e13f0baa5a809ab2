package syncd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// Version is one entry of a skill's history.
type Version struct {
	Version int       `json:"version"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason"`
}

// look is call, once the latest saves are in if that can be done.
func look[T any](ctx context.Context, e *Engine, fn func() (T, error)) (T, error) {
	_ = e.Settle(ctx)
	return call(ctx, e, fn)
}

// Log returns a skill's versions, newest first.
func (e *Engine) Log(ctx context.Context, name string) ([]Version, error) {
	return look(ctx, e, func() ([]Version, error) {
		_, space, err := e.find(name)
		if err != nil {
			return nil, err
		}
		history, err := space.History(name)
		var versions []Version
		for i, c := range slices.Backward(history) {
			versions = append(versions, Version{i + 1, c.Author, c.Time, c.Reason})
		}
		return versions, err
	})
}

// Show returns the SKILL.md of a version of a skill, or of its latest for 0.
func (e *Engine) Show(ctx context.Context, name string, number int) (string, error) {
	return look(ctx, e, func() (string, error) {
		files, err := e.version(name, number)
		if err != nil {
			return "", err
		}
		if files == nil {
			return "", fmt.Errorf("version %d of %s is its removal", number, name)
		}
		doc, err := e.cache.Blob(files.Get(skill.Entrypoint).Hash)
		return string(doc), err
	})
}

// Diff compares two versions of a skill, or one with the latest. With none it
// shows the skill's conflicts, or else its last change.
func (e *Engine) Diff(ctx context.Context, name string, numbers []int) (string, error) {
	return look(ctx, e, func() (string, error) {
		var out strings.Builder
		if conflicts := e.conflictsOf(name, ""); len(numbers) == 0 && len(conflicts) > 0 {
			for _, c := range conflicts {
				fmt.Fprintf(&out, "Conflict%s: %s\n", strings.TrimSuffix(" in "+c.Folder, " in "), c.Reason)
				if err := e.diff(&out, "theirs", "mine", e.theirs(c), c.Mine); err != nil {
					return "", err
				}
			}
			return out.String(), nil
		}
		head, _, err := e.find(name)
		if err != nil {
			return "", err
		}
		pair := append(slices.Clone(numbers), head.Version)
		if len(numbers) == 0 {
			pair = []int{head.Version - 1, head.Version}
		}
		var trees [2]skill.Tree
		for i := range trees {
			if pair[i] == 0 {
				continue // before the first version
			}
			if trees[i], err = e.version(name, pair[i]); err != nil {
				return "", err
			}
		}
		err = e.diff(&out, fmt.Sprint("v", pair[0]), fmt.Sprint("v", pair[1]), trees[0], trees[1])
		return out.String(), err
	})
}

func (e *Engine) diff(out *strings.Builder, oldLabel, newLabel string, old, next skill.Tree) error {
	for _, p := range skill.Changed(old, next) {
		files, labels := [2]skill.File{old.Get(p), next.Get(p)}, [2]string{oldLabel + "/" + p, newLabel + "/" + p}
		var texts [2][]byte
		for i, f := range files {
			var err error
			if !f.Exists() {
				labels[i] = "/dev/null"
			} else if texts[i], err = e.cache.Blob(f.Hash); err != nil {
				return err
			}
		}
		if files[0].Exists() && files[1].Exists() && files[0].Exec != files[1].Exec {
			fmt.Fprintf(out, "%s: executable %t, was %t\n", p, files[1].Exec, files[0].Exec)
		}
		switch {
		case files[0].Hash == files[1].Hash:
		case !merge.IsText(texts[0]) || !merge.IsText(texts[1]) || len(texts[0])+len(texts[1]) == 0:
			fmt.Fprintf(out, "Files %s and %s differ\n", labels[0], labels[1])
		default:
			out.WriteString(udiff.Unified(labels[0], labels[1], string(texts[0]), string(texts[1])))
		}
	}
	return nil
}
