package nacos

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Nacos replaces every front matter line whose key is name or version, however
// it is indented, with an unindented one of its own. It also fills in a bare
// "description:" and drops blank lines at the end. So the author's lines are
// sent in forms that it leaves alone and that mean the same to YAML:
//
//	name: pdf
//	#skillclaw: name: "PDF tools"
//	version: 0.0.4
//	#skillclaw: version: 1.0
//	metadata:
//	  "version": 2 #skillclaw
//	skillclaw-upload: 0.0.4/<content>/<meaning>/<change>/<base> #skillclaw
//
// They are in the file so that they survive an edit by any other client. The stamp is a
// field, so it also survives a server that writes the YAML anew; its comment then doesn't.
const (
	savedPrefix  = "#skillclaw: "
	markedSuffix = " #skillclaw"
	unnamedLine  = "#skillclaw unnamed"
	noBase       = "-"
	stampKey     = "skillclaw-upload"
)

// stamp says what an upload was. Other clients carry it into their own uploads, where it no longer fits.
type stamp struct {
	number  string // that it asked for
	content string
	meaning string
	change  string // in the uploader's log
	base    string // the content that it follows, or noBase
}

func (s stamp) line() string {
	return stampKey + ": " + strings.Join([]string{s.number, s.content, s.meaning, s.change, s.base}, "/") + markedSuffix
}

var stampField = regexp.MustCompile(`\n["']?` + stampKey + `["']?:\s+["']?([^/\s"']+)/(\w+)/(\w+)/(\w+)/([\w-]+).*`)

// document is a normalized SKILL.md, split where Nacos splits it.
type document struct {
	front []string
	rest  string // from the newline before the closing fence
}

func parseDocument(text []byte) (document, error) {
	inside, opened := strings.CutPrefix(string(text), "---\n")
	end := strings.Index(inside, "\n---")
	if !opened || end < 0 {
		return document{}, errors.New("for Nacos, the front matter must lie between two lines of exactly ---")
	}
	return document{strings.Split(inside[:end], "\n"), inside[end:]}, nil
}

func (d document) bytes() []byte { return []byte("---\n" + strings.Join(d.front, "\n") + d.rest) }

// keyOf returns the key that Nacos reads in a line.
func keyOf(line string) string {
	if key, _, ok := strings.Cut(line, ":"); ok {
		return strings.TrimSpace(key)
	}
	return ""
}

func rewritten(key string) bool { return key == "name" || key == "version" }

// version returns the author's own version number.
func (d document) version() string {
	for _, line := range d.front {
		if value, ok := strings.CutPrefix(line, "version:"); ok {
			return strings.Trim(value, ` "'`)
		}
	}
	return ""
}

// protect returns the document to upload. restore undoes it, before or after Nacos has had it.
func (d document) protect(name string, s stamp) document {
	own := map[string]string{"name": "name: " + name, "version": "version: " + s.number}
	var front []string
	for i, line := range d.front {
		switch key := keyOf(line); {
		case line == own["name"] && line != "":
			front, own[key] = append(front, line), ""
		case rewritten(key) && strings.HasPrefix(line, key):
			if own[key] != "" {
				front, own[key] = append(front, own[key]), ""
			}
			front = append(front, savedPrefix+line)
		case rewritten(key):
			front = append(front, strings.Replace(line, key, `"`+key+`"`, 1)+markedSuffix)
		case key == stampKey || strings.HasPrefix(line, "#skillclaw") || strings.HasSuffix(line, markedSuffix):
			front = append(front, savedPrefix+line)
		case strings.TrimSpace(line) == "description:" || line == "" && i == len(d.front)-1:
			front = append(front, line+markedSuffix)
		default:
			front = append(front, line)
		}
	}
	if own["name"] != "" {
		front = append(front, own["name"], unnamedLine)
	}
	if own["version"] != "" {
		front = append(front, own["version"])
	}
	return document{append(front, s.line()), d.rest}
}

var quotedKey = regexp.MustCompile(`^(\s+)"(name|version)"`)

// restore returns the document without what Nacos and protect added.
func (d document) restore() (document, stamp) {
	named := slices.ContainsFunc(d.front, func(line string) bool {
		saved, ok := strings.CutPrefix(line, savedPrefix)
		return line == unnamedLine || ok && keyOf(saved) == "name"
	})
	var front []string
	var s stamp
	text := "\n" + strings.Join(d.front, "\n")
	if m := stampField.FindStringSubmatch(text); m != nil {
		s = stamp{m[1], m[2], m[3], m[4], m[5]}
	}
	for _, line := range strings.Split(stampField.ReplaceAllString(text, ""), "\n")[1:] {
		switch key := keyOf(line); {
		case strings.HasPrefix(line, savedPrefix):
			front = append(front, strings.TrimPrefix(line, savedPrefix))
		case line == unnamedLine:
		case strings.HasSuffix(line, markedSuffix):
			front = append(front, quotedKey.ReplaceAllString(strings.TrimSuffix(line, markedSuffix), "$1$2"))
		case !rewritten(key) || !strings.HasPrefix(line, key):
			front = append(front, line)
		case key == "name" && !named:
			front, named = append(front, line), true
		}
	}
	return document{front, d.rest}, s
}

// refill is for a document that was uploaded unprotected. Nacos rewrites lines
// in place, so if an earlier document has as many with that key, they go back.
func (d document) refill(earlier document) document {
	front := slices.Clone(d.front)
	for _, key := range []string{"name", "version"} {
		slots, lines := d.indexes(key), earlier.indexes(key)
		nested := slices.ContainsFunc(slots, func(i int) bool { return !strings.HasPrefix(d.front[i], key) }) // so this server left it alone
		if len(slots) == len(lines) && !nested {
			for i, slot := range slots {
				front[slot] = savedPrefix + earlier.front[lines[i]]
			}
		}
	}
	return document{front, d.rest}
}

func (d document) indexes(key string) (found []int) {
	for i, line := range d.front {
		if keyOf(line) == key {
			found = append(found, i)
		}
	}
	return found
}
