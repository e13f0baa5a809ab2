package dedupe

import (
	"regexp"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// asksFolderName matches the usual ways in which a script learns the name of the folder that it is in.
var asksFolderName = regexp.MustCompile(`basename.*(dirname|\bpwd\b|PWD|SKILL_DIR)|\.parents?(\[\d\])?\.(name|stem)\b|(PWD|DIR)##\*/`)

// needsName reports whether a skill might stop working under another name. What can't be read might.
func needsName(s syncd.Skill, blobs skill.Blobs) bool {
	return slices.ContainsFunc(s.Files, func(f skill.File) bool {
		if f.Size > skill.MaxDocumentSize { // it is data
			return false
		}
		data, err := blobs.Blob(f.Hash)
		return err != nil || refersTo(s, string(data)) || !isMarkdown(f) && asksFolderName.Match(data)
	})
}

// refersTo reports whether a text has a skill's name in a path to it, or as the command that loads it.
func refersTo(s syncd.Skill, text string) bool {
	for at := 0; ; {
		i := strings.Index(text[at:], s.Name)
		if i < 0 {
			return false
		}
		start := at + i
		at = start + len(s.Name)
		if start > 0 && inName(text[start-1]) || at < len(text) && inName(text[at]) {
			continue
		}
		before := text[max(0, start-longestPath):start]
		before = strings.ReplaceAll(before[strings.LastIndexAny(before, " \t\n`'\"(=")+1:], `\`, "/")
		if before == "/" || before == "$" || strings.HasSuffix(before, "../") || strings.Contains(strings.ToLower(before), "skills") {
			return true
		}
		if after := text[at:]; after != "" && (after[0] == '/' || after[0] == '\\') && startsWithFile(after[1:], s.Files) {
			return true
		}
	}
}

const longestPath = 256

func inName(c byte) bool { return c == '-' || c == '_' || lower[c] != 0 }

func startsWithFile(text string, files skill.Tree) bool {
	return slices.ContainsFunc(files, func(f skill.File) bool {
		top, _, _ := strings.Cut(f.Path, "/")
		return strings.HasPrefix(text, top)
	})
}
