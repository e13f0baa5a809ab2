package proposal

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// Edit replaces one passage of one file. Nothing else is rewritten, so a model can't drop what it was not asked about.
type Edit struct {
	File    string `json:"file" jsonschema:"its path in the skill, such as SKILL.md"`
	Find    string `json:"find" jsonschema:"a passage that is in the file exactly once, letter for letter; empty to add at the end"`
	Replace string `json:"replace" jsonschema:"the text that takes its place"`
}

// Apply makes an edit to the proposal's files.
func (p *Proposal) Apply(e Edit) error {
	file := path.Clean(e.File)
	if !p.Files.Get(file).Exists() { // models often start from the skill's own folder
		file = strings.TrimPrefix(file, p.Skill+"/")
	}
	text, err := p.Text(p.Files, file)
	if err != nil {
		return err
	}
	if text, err = Replace(text, e.Find, e.Replace); err != nil {
		return fmt.Errorf("%q %w", file, err)
	}
	return p.Write(file, text)
}

// Replace makes an Edit to a text, in its own line endings. The error reads on from the name of the file.
func Replace(text, find, replace string) (string, error) {
	if strings.Contains(text, "\r\n") {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		find, replace = crlf.Replace(find), crlf.Replace(replace)
	}
	switch n := strings.Count(text, find); {
	case !merge.IsText([]byte(text)):
		return "", errors.New("is not text")
	case find == "":
		return endLine(endLine(text) + replace), nil
	case n != 1:
		return "", fmt.Errorf("has the passage %.200q %d times, not once", find, n)
	}
	return strings.Replace(text, find, replace, 1), nil
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// Write replaces or adds a whole file.
func (p *Proposal) Write(file, text string) (err error) {
	data := []byte(text)
	if file == skill.Entrypoint {
		if data, err = skill.Normalize(data); err != nil {
			return err
		}
	}
	hash, err := p.PutBlob(data)
	p.Files = p.Files.With(file, skill.File{Path: file, Hash: hash, Size: int64(len(data)), Exec: p.Files.Get(file).Exec})
	return err
}

// Compose makes the SKILL.md of a new skill.
func (p *Proposal) Compose(description, body string) error {
	return p.Write(skill.Entrypoint, fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", scalar(p.Skill), scalar(description), strings.TrimSpace(body)))
}

// Describe replaces the lines of the description, and no other.
func (p *Proposal) Describe(description string) error {
	doc, err := p.Text(p.Files, skill.Entrypoint)
	if err != nil {
		return err
	}
	if header, err := skill.ParseHeader([]byte(doc)); err != nil || header.Description == strings.TrimSpace(description) {
		return err
	}
	lines := strings.SplitAfter(doc, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "description:") })
	if start < 0 {
		return fmt.Errorf("the description of %s is not on a line of its own; change it with an edit", p.Skill)
	}
	end := start + 1
	for i := end; i < len(lines) && strings.IndexAny(lines[i], " \t\n") == 0; i++ {
		if strings.TrimSpace(lines[i]) != "" {
			end = i + 1
		}
	}
	return p.Write(skill.Entrypoint, strings.Join(slices.Replace(lines, start, end, "description: "+scalar(description)+"\n"), ""))
}

// scalar writes text as one line of YAML, in quotes only if it needs them.
func scalar(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	var read map[string]any
	if yaml.Unmarshal([]byte("a: "+text), &read) == nil && read["a"] == any(text) {
		return text
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always can be
	return strings.TrimSpace(quoted.String())
}

// Split parts a SKILL.md after its front matter.
func Split(doc string) (front, body string) {
	for line := range strings.Lines(doc) {
		if front += line; len(front) > len(line) && strings.TrimRight(line, " \t\n") == "---" {
			break
		}
	}
	return front, doc[len(front):]
}
