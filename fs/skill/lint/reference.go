package lint

import (
	"net/url"
	"path"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/platform/idle"
)

var (
	brokenReference  = rule{"broken-reference", Warn, "add the file, or correct the path"}
	outsideReference = rule{"outside-reference", Warn, "copy the file into the skill, or name the other skill instead"}
)

var (
	markdownLink = idle.Pattern(`(?:\]\(|^\[[^\]^]+\]:\s+)(?:<([^<>]+)>|([^\s()<>]+))(?:[\s)]|$)`)
	// A path that starts at the skill's folder: by a variable that agents fill in, or by a folder of the format.
	ownPath = idle.Pattern(`(?:(_SKILL_DIR\}"?/|\{baseDir\}/)|(?:^|[\s\x60"'*])(?:\./)?)([\w.-]+(?:/[\pL\pN_.-]+)*\.[A-Za-z]\w*)`)
)

const longestPath = 1024

// paths gives the spelling of a skill's files and folders, by their lower-case paths.
type paths map[string]string

func indexPaths(tree skill.Tree) paths {
	index := paths{".": "."}
	for _, f := range tree {
		for p := f.Path; index[strings.ToLower(p)] == ""; p = path.Dir(p) {
			index[strings.ToLower(p)] = p
		}
	}
	return index
}

// references finds the places where a Markdown file names a file that the skill lacks.
func (c *checker) references(text []byte, index paths) {
	seen := map[string]bool{}
	number, fence := 0, ""
	check := func(target string) {
		if !seen[target] && len(target) <= longestPath {
			seen[target] = true
			c.reference(number, target, index)
		}
	}
	for line := range strings.Lines(string(text)) {
		number++
		trimmed := strings.TrimSpace(line)
		mark := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`~"))]
		switch {
		case fence == "" && len(mark) >= 3 && !strings.Contains(trimmed[len(mark):], "`"):
			fence = mark
		case fence != "" && mark == trimmed && strings.HasPrefix(mark, fence):
			fence = ""
		case fence == "" && strings.Contains(line, "]"):
			for _, target := range linkTargets(line) {
				check(target)
			}
		}
		if !containsAny(line, []string{"references/", "scripts/", "assets/", "templates/", "_SKILL_DIR}", "{baseDir}"}) {
			continue
		}
		for _, m := range ownPath().FindAllStringSubmatch(line, -1) {
			// Projects have scripts and assets too, so those count only if the skill has such a folder.
			switch top, _, _ := strings.Cut(m[2], "/"); {
			case m[1] != "", top == "references" && fence == "":
				check(m[2])
			case (top == "scripts" || top == "assets" || top == "templates") && index[top] != "" && c.file.Path == skill.Entrypoint:
				check(m[2])
			}
		}
	}
}

// linkTargets returns the relative paths that a line links to, outside its code spans.
func linkTargets(line string) (targets []string) {
	var prose strings.Builder
	inCode := false
	for piece := range strings.SplitSeq(line, "`") {
		if !inCode {
			prose.WriteString(piece)
		}
		inCode = !inCode
	}
	for _, m := range markdownLink().FindAllStringSubmatch(prose.String(), -1) {
		u, err := url.Parse(m[1] + m[2])
		if err == nil && u.Scheme == "" && !path.IsAbs(u.Path) && strings.ContainsAny(u.Path, "./") &&
			!strings.ContainsAny(u.Path, "{}$*~[]") && !strings.Contains(u.Path, "...") {
			targets = append(targets, path.Clean(u.Path))
		}
	}
	return targets
}

func (c *checker) reference(line int, target string, index paths) {
	// Authors write paths from the file, and from the skill's folder.
	fromFile, spelled := path.Join(path.Dir(c.file.Path), target), ""
	for _, p := range []string{fromFile, path.Clean(target)} {
		if found := index[strings.ToLower(p)]; found == p {
			return
		} else if found != "" {
			spelled = found
		}
	}
	switch {
	case spelled != "":
		c.add(brokenReference, line, target, "%s is spelled %s, and Linux tells the two apart", excerpt(target), spelled)
	case strings.HasPrefix(fromFile+"/", "../"):
		c.add(outsideReference, line, target, "%s is outside the skill, and does not come with it", excerpt(target))
	default:
		c.add(brokenReference, line, target, "the skill has no %s", excerpt(target))
	}
}
