// Package settings edits single keys of other programs' settings files, and leaves every other byte alone.
//
// Each format splices text, and none is trusted: an edit counts only if the
// result parses to the old values with that one key changed.
package settings

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Format is a file's syntax.
type Format string

// The formats that agents use.
const (
	JSON  Format = "JSON"
	JSONC Format = "JSONC" // with comments and trailing commas
	JSON5 Format = "JSON5"
	YAML  Format = "YAML"
	TOML  Format = "TOML"
	Env   Format = ".env"
)

type editor interface {
	decode(text string) (Table, error)
	// edit makes text agree with want at key, which want may lack. The text has key's parent.
	edit(text string, key Key, want Table) (string, error)
}

var editors = map[Format]editor{
	JSON: jsonEditor{JSON}, JSONC: jsonEditor{JSONC}, JSON5: jsonEditor{JSON5},
	YAML: yamlEditor{}, TOML: tomlEditor{}, Env: envEditor{},
}

const bom = "\ufeff"

// A Document is the text of a settings file that parses.
type Document struct {
	name   string
	editor editor
	mark   string // the BOM, if any
	text   string
	values Table
}

// Parse reads text. Errors begin with name, and the line if it is known.
func Parse(name string, format Format, text string) (*Document, error) {
	d := &Document{name: name, editor: editors[format], text: text}
	if d.editor == nil {
		return nil, fmt.Errorf("%s: unknown format %q", name, format)
	}
	if rest, ok := strings.CutPrefix(text, bom); ok {
		d.mark, d.text = bom, rest
	}
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", name, i+1)
		}
	}
	var err error
	if d.values, err = d.editor.decode(d.text); err != nil {
		if syntax, ok := errors.AsType[*syntaxError](err); ok {
			name = fmt.Sprintf("%s:%d", name, syntax.line)
		}
		return nil, fmt.Errorf("%s: not valid %s: %w; correct the file and try again", name, format, err)
	}
	return d, nil
}

// Text returns the file's content.
func (d *Document) Text() string { return d.mark + d.text }

// Get returns the value of a key, and whether it has one.
func (d *Document) Get(key ...string) (any, bool) { return lookup(d.values, key) }

// String returns the value of a key if it is a string.
func (d *Document) String(key ...string) string {
	value, _ := d.Get(key...)
	s, _ := value.(string)
	return s
}

// Table returns the value of a key if it is a table. The caller must not change it.
func (d *Document) Table(key ...string) Table {
	value, _ := d.Get(key...)
	t, _ := value.(Table)
	return t
}

// Set gives key a value. Parents that are missing are made, and one that holds a plain value is replaced.
func (d *Document) Set(key Key, value any) error {
	if old, ok := d.Get(key...); ok && Equal(old, value) {
		return nil
	}
	want, _ := with(d.values, key, plain(value)).(Table)
	if got, ok := lookup(want, key); !ok || !Equal(got, value) {
		return fmt.Errorf("%s: %s can't hold that value", d.name, key) // an Item must have its own field
	}
	return d.change(d.Reach(key), want)
}

// Delete removes key.
func (d *Document) Delete(key Key) error {
	if _, ok := d.Get(key...); !ok {
		return nil
	}
	return d.change(key, without(d.values, key).(Table))
}

// Reach returns the first of key's parents that Set would have to make or replace, or else key.
func (d *Document) Reach(key Key) Key {
	for i := 1; i < len(key); i++ {
		if parent, _ := d.Get(key[:i]...); !canHold(parent, key[i]) {
			return key[:i]
		}
	}
	return key
}

func (d *Document) change(key Key, want Table) error {
	text, err := d.editor.edit(d.text, key, want)
	var got Table
	if err == nil {
		got, err = d.editor.decode(text)
	}
	if err != nil || !Equal(got, want) {
		return fmt.Errorf("%s: %s can't be changed without disturbing other settings; write it out in full, as a key of its own", d.name, key)
	}
	d.text, d.values = text, got
	return nil
}

// A syntaxError never quotes the file, which may hold credentials.
type syntaxError struct {
	line  int
	cause string
}

func (e *syntaxError) Error() string { return e.cause }

func errorAt(text string, offset int, cause string) error {
	return &syntaxError{1 + strings.Count(text[:min(offset, len(text))], "\n"), cause}
}
