package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skillclaw/platform/durable"
)

const fileName = "config.yaml"

// A file is config.yaml as a tree that still has its comments and order.
type file struct {
	path string
	doc  *yaml.Node
	crlf bool
}

func (f *file) root() *yaml.Node { return f.doc.Content[0] }

// readFile parses home's config.yaml. A missing file is an empty one.
func readFile(home string) (*file, error) {
	f := &file{path: filepath.Join(home, fileName)}
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(f.path); err == nil {
			return nil, fmt.Errorf("%s links to %s, which does not exist", f.path, target)
		}
	} else if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	f.crlf = bytes.Contains(data, []byte("\r\n"))
	return f, f.parse(strings.ReplaceAll(string(data), "\r\n", "\n"))
}

var commentLine = regexp.MustCompile(`(?m)^[ \t]*#.*$`)

func (f *file) parse(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", f.path, i+1)
		}
	}
	dec := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return syntaxError(f.path, err)
		case isBlank(doc.Content[0]):
		case f.doc != nil:
			return fmt.Errorf("%s:%d: a second YAML document starts here; remove the ---", f.path, doc.Line)
		default:
			f.doc = &doc
		}
	}
	if f.doc == nil {
		// The parser drops comments that have no key to belong to.
		comments := strings.Join(commentLine.FindAllString(text, -1), "\n")
		f.doc = &yaml.Node{Kind: yaml.DocumentNode, HeadComment: comments, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	return nil
}

var libraryError = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)

// syntaxError restates an error of the YAML library as file:line: cause.
func syntaxError(path string, err error) error {
	m := libraryError.FindStringSubmatch(err.Error())
	if m == nil || path == "" {
		return err
	}
	if line := m[1]; line != "" {
		path += ":" + line
	}
	return fmt.Errorf("%s: not valid YAML: %s", path, m[2])
}

// write saves the file as UTF-8, with the line ends that it had.
func (f *file) write() error {
	data, err := marshal(f.doc)
	if err != nil {
		return err
	}
	if f.crlf {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	// Renaming over a link would cut it off from the dotfiles that it points into.
	target, err := filepath.EvalSymlinks(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		target = f.path
	} else if err != nil {
		return err
	}
	return durable.WriteFile(target, data, 0o600)
}
