// Package lint finds what is wrong or risky in a skill: faults of format, what
// agents reject or cut, broken references, and content that can do harm.
//
// It reads nothing but the blobs it is given, in time linear in their size.
package lint

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"

	"skillclaw/fs/skill"
)

// Check returns the findings in the skill of this name, by file and line.
func Check(name string, tree skill.Tree, blobs skill.Blobs) ([]Finding, error) {
	if err := errors.Join(skill.CheckName(name), tree.Check()); err != nil {
		return []Finding{Invalid(err)}, nil
	}
	powers, err := Powers(tree, blobs)
	if err != nil {
		return nil, err
	}
	byFile := map[string][]Power{}
	for _, p := range powers {
		byFile[p.File] = append(byFile[p.File], p)
	}
	paths := indexPaths(tree)
	findings := []Finding{}
	for _, f := range tree {
		data, err := blobs.Blob(f.Hash)
		if err != nil {
			return nil, &skill.FileError{Path: f.Path, Err: err}
		}
		c := &checker{file: f, counts: map[tally]int{}}
		c.powers(byFile[f.Path])
		if f.Path == skill.Entrypoint {
			c.document(name, data)
		} else if path.Base(f.Path) == skill.Entrypoint {
			c.nested()
		}
		if text, ok := asText(f.Path, data); ok {
			c.hidden(text)
			c.credentials(text)
			c.shell(text, slices.ContainsFunc(byFile[f.Path], func(p Power) bool { return p.Kind == script || p.Kind == plugin }))
			if path.Ext(f.Path) == ".md" {
				c.references(text, paths)
			}
		}
		slices.SortStableFunc(c.findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
		findings = append(findings, c.findings...)
	}
	return findings, nil
}

// textTypes are read or run even with a NUL in them.
var textTypes = []string{".md", ".txt", ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd", ".js", ".mjs", ".ts", ".py", ".rb", ".pl"}

// asText returns a file's text, unless it is binary.
func asText(name string, data []byte) ([]byte, bool) {
	if isUTF16(data) {
		if text, err := skill.Normalize(data); err == nil {
			return text, true
		}
	}
	return data, bytes.IndexByte(data, 0) < 0 || bytes.HasPrefix(data, []byte("#!")) || slices.Contains(textTypes, path.Ext(name))
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
