// Package prompt holds what the model is told, as Markdown files that a user can replace.
// The shape of each answer is added by the code that reads it, so a replacement can't break that.
package prompt

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/platform/llm"
)

//go:embed *.md
var builtIn embed.FS

// Names lists the prompts.
func Names() (names []string) {
	files, _ := builtIn.ReadDir(".") // it is in the program
	for _, f := range files {
		names = append(names, strings.TrimSuffix(f.Name(), ".md"))
	}
	return names
}

// Dir is a folder in which NAME.md takes the place of the prompt of that name.
type Dir string

// In returns the folder of a home.
func In(home string) Dir { return Dir(filepath.Join(home, "prompts")) }

// Path is where a replacement goes.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name+".md") }

// Text returns a prompt as it is in force.
func (d Dir) Text(name string) (text string, replaced bool, err error) {
	data, err := builtIn.ReadFile(name + ".md")
	if err != nil {
		return "", false, fmt.Errorf("there is no prompt %q; the names are %s", name, strings.Join(Names(), ", "))
	}
	own, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return string(data), false, nil
	} else if err == nil {
		own, err = skill.Normalize(own)
	}
	if err != nil {
		return "", true, fmt.Errorf("%s: %w", d.Path(name), err)
	}
	// A shell empties the file before `evolve prompts NAME > FILE` reads it.
	if strings.TrimSpace(string(own)) == "" {
		return string(data), false, nil
	}
	return string(own), true, nil
}

// Model is a model with the prompts that it is given.
type Model struct {
	*llm.Client
	Prompts Dir
}

func (m Model) question(name string, material *Material) (llm.Question, error) {
	text, _, err := m.Prompts.Text(name)
	return llm.Question{Name: name, Instructions: strings.TrimSpace(text), Material: material.String()}, err
}

// Say returns the model's answer in prose.
func (m Model) Say(ctx context.Context, name string, material *Material) (string, error) {
	q, err := m.question(name, material)
	if err != nil {
		return "", err
	}
	return m.Text(ctx, q)
}

// Ask has the model fill in a form.
func Ask[T any](ctx context.Context, m Model, name string, material *Material, form llm.Form[T], check func(*T) error) (answer T, _ error) {
	q, err := m.question(name, material)
	if err != nil {
		return answer, err
	}
	return form.Ask(ctx, m.Client, q, check)
}

// Material is what a prompt is about.
type Material struct{ strings.Builder }

// Note adds a line of our own.
func (m *Material) Note(format string, args ...any) { fmt.Fprintf(m, format+"\n\n", args...) }

// Frame adds a text that others wrote, unchanged. Its tags end in its hash, so it can't hold the one that closes it.
func (m *Material) Frame(tag, text string) {
	tag = fmt.Sprintf("%s-%.16s", tag, skill.Sum([]byte(text)))
	fmt.Fprintf(m, "<%s>\n%s\n</%[1]s>\n\n", tag, strings.TrimSuffix(text, "\n"))
}
