package merge

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"skillclaw/fs/skill"
)

// Unified writes the difference between two versions, for people.
func Unified(out *strings.Builder, blobs skill.Blobs, oldLabel, newLabel string, old, next skill.Tree) error {
	for _, p := range skill.Changed(old, next) {
		files, labels := [2]skill.File{old.Get(p), next.Get(p)}, [2]string{oldLabel + "/" + p, newLabel + "/" + p}
		var texts [2][]byte
		for i, f := range files {
			var err error
			if !f.Exists() {
				labels[i] = "/dev/null"
			} else if texts[i], err = blobs.Blob(f.Hash); err != nil {
				return err
			}
		}
		if files[0].Exists() && files[1].Exists() && files[0].Exec != files[1].Exec {
			fmt.Fprintf(out, "%s: executable %t, was %t\n", p, files[1].Exec, files[0].Exec)
		}
		switch {
		case files[0].Hash == files[1].Hash:
		case !IsText(texts[0]) || !IsText(texts[1]) || len(texts[0])+len(texts[1]) == 0:
			fmt.Fprintf(out, "Files %s and %s differ\n", labels[0], labels[1])
		default:
			out.WriteString(udiff.Unified(labels[0], labels[1], string(texts[0]), string(texts[1])))
		}
	}
	return nil
}

// ChangedLines returns the lines that are added and removed to turn old into next. One that moves is both.
func ChangedLines(old, next string) (added, removed []string) {
	before := strings.Split(old, "\n")
	for _, h := range hunks(before, strings.Split(next, "\n")) {
		added, removed = append(added, h.lines...), append(removed, before[h.start:h.end]...)
	}
	return added, removed
}
