package skill

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Header is the part of a SKILL.md's front matter that SkillClaw acts on.
type Header struct {
	Name        string
	Description string
	Private     bool
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Normalize returns a SKILL.md as it is compared and shared: UTF-8 with LF and no BOM.
func Normalize(saved []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimLeft(text, "\ufeff")
	if bytes.IndexByte(text, '\r') >= 0 {
		text = []byte(lineEnds.Replace(string(text)))
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d: not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return text, nil
}

// ParseHeader reads the front matter of a normalized SKILL.md. An error names the line.
func ParseHeader(doc []byte) (Header, error) {
	lines, err := frontMatter(doc)
	if err != nil {
		return Header{}, err
	}
	fields, err := parseFields(lines)
	if err != nil {
		lines = quoteProse(lines)
		if fields, err = parseFields(lines); err != nil {
			return Header{}, yamlError(lines, err)
		}
	}
	header := Header{Name: fields["name"].Value, Description: strings.TrimSpace(fields["description"].Value)}
	if header.Description == "" {
		return Header{}, errors.New("line 1: the front matter has no description")
	}
	for i, line := range lines {
		switch m := privateKey.FindStringSubmatch(strings.ToLower(line)); {
		case m == nil:
		case m[2] == "true" || m[2] == "yes" || m[2] == "on":
			header.Private = true
		case m[1] == "" && !slices.Contains([]string{"false", "no", "off", ""}, m[2]):
			return Header{}, fmt.Errorf("line %d: private must be true or false", i+1)
		}
	}
	return header, nil
}

// privateKey is matched against lines, not fields, so that a request for privacy is not missed for its indent or its quotes.
var privateKey = regexp.MustCompile(`^(|\s+|.*[{,]\s*)["']?private["']?\s*:\s*["']*(\w*)`)

func parseFields(lines []string) (fields map[string]yaml.Node, err error) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root); err != nil || root.IsZero() {
		return nil, err
	}
	if repeatedKeys(&root) > mostRepeatedKeys {
		return nil, errors.New("its keys are repeated")
	}
	err = root.Decode(&fields)
	return fields, err
}

// frontMatter returns the lines before the closing fence, so that YAML's line numbers are the file's.
func frontMatter(doc []byte) ([]string, error) {
	var lines []string
	for raw := range bytes.Lines(doc) {
		line := strings.TrimRight(string(raw), " \t\n")
		switch {
		case len(lines) == 0 && line != "---":
			return nil, errors.New("line 1: no front matter; the file must start with a line of ---")
		case len(lines) > 0 && line == "---":
			return lines, nil
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil, errors.New("line 1: the file is empty")
	}
	return nil, errors.New("line 1: the front matter is never closed by a line of ---")
}

// prose matches the values that agents accept and YAML does not, such as
// "Use when: x" and the argument hint "[file] [mode]".
var prose = regexp.MustCompile(`^([\w-]+: +)([^"'\[{|># ].*|\[.*\] +[\[<].*[\]>])$`)

// quoteProse puts such values in quotes, with their continuation lines.
func quoteProse(lines []string) []string {
	for i := 0; i < len(lines); i++ {
		m := prose.FindStringSubmatch(lines[i])
		if m == nil {
			continue
		}
		lines[i] = m[1] + "'" + strings.ReplaceAll(m[2], "'", "''")
		for m[1] == "description: " && i+1 < len(lines) && strings.HasPrefix(lines[i+1], " ") {
			i++
			lines[i] = strings.ReplaceAll(lines[i], "'", "''")
		}
		lines[i] += "'"
	}
	return lines
}

var yamlPrefix = regexp.MustCompile(`^yaml: (unmarshal errors:\s+)?(line \d+: )?`)

// yamlError blames the line after the longest start of the front matter that
// parses. The parser's own line number is often that of the enclosing block.
func yamlError(lines []string, err error) error {
	const mostTries = 200
	line := min(len(lines), mostTries)
	for ; line > 2; line-- {
		if _, err := parseFields(lines[:line-1]); err == nil {
			break
		}
	}
	cause, _, _ := strings.Cut(yamlPrefix.ReplaceAllString(err.Error(), ""), "\n")
	if strings.ContainsRune(lines[line-1], '\u00a0') {
		cause = "it has a no-break space where an ordinary one is needed"
	}
	return fmt.Errorf("line %d: the front matter is not valid YAML: %s", line, cause)
}

// ReadHeader parses the SKILL.md of a tree.
func ReadHeader(t Tree, blobs Blobs) (Header, error) {
	doc, err := blobs.Blob(t.Get(Entrypoint).Hash)
	if err != nil {
		return Header{}, err
	}
	header, err := ParseHeader(doc)
	if err != nil {
		return Header{}, &FileError{Entrypoint, err}
	}
	return header, nil
}
