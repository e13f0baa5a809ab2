package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skillclaw/evolve/proposal"
	"skillclaw/fs/skill"
	"skillclaw/platform/durable"
	"skillclaw/platform/llm"
	"skillclaw/syncd/merge"
)

// memoryFile is an agent's notes to itself, where runs are not fresh.
const memoryFile = "MEMORY.md"

// Loop is the built-in driver. Its tools act on the workspace in memory, so it can reach nothing else.
type Loop struct {
	Model *llm.Client
	Notes Room // where its memory is, if that keeps any
}

// Drive implements Driver.
func (l Loop) Drive(ctx context.Context, job Job, talk func(Say) error) error {
	chat := l.Model.Chat(job.Name, job.Method, (&hands{Job: job}).tools()...)
	if l.Notes.keeps == nil {
		return talk(chat.Say)
	}
	return l.Notes.use(ctx, func(dir string) error {
		saved := filepath.Join(dir, memoryFile)
		notes, err := os.ReadFile(saved)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		job.Add(memoryFile, string(notes))
		if err := talk(chat.Say); err != nil {
			return err
		}
		text, _ := job.Text(memoryFile) // it may have been deleted
		return durable.WriteFile(saved, []byte(text), 0o600)
	})
}

// hands are the tools of one job.
type hands struct {
	Job
	written int
}

const page = 16_000 // bytes of a tool's result

type (
	place struct {
		Path string `json:"path" jsonschema:"relative to the workspace"`
	}
	reading struct {
		place
		Offset int `json:"offset,omitempty" jsonschema:"in bytes, to go on with a long file"`
	}
	query struct {
		Text string `json:"text"`
	}
	writing struct {
		place
		Content    string `json:"content"`
		Executable bool   `json:"executable,omitempty"`
	}
	editing struct {
		place
		Find    string `json:"find" jsonschema:"a passage that is in the file exactly once, letter for letter"`
		Replace string `json:"replace"`
	}
)

func (h *hands) tools() []llm.Tool {
	return []llm.Tool{
		llm.NewTool("read", "Read a file, or list a folder.", h.read),
		llm.NewTool("search", "Find the lines of all files that have some text, in any letter case.", h.search),
		llm.NewTool("write", "Create a file, or replace the whole of one.", h.write),
		llm.NewTool("edit", "Replace one passage of a file.", h.edit),
		llm.NewTool("delete", "Delete a file.", h.remove),
		llm.NewTool("check", "Say whether your changes so far can be used.", func(struct{}) (string, error) { return "No fault was found.", h.Check() }),
	}
}

func (h *hands) read(in reading) (string, error) {
	name := strings.TrimPrefix(path.Clean("/"+in.Path), "/")
	if files := h.listing(name); files != "" {
		return files, nil
	}
	text, err := h.Text(name)
	if err != nil || !merge.IsText([]byte(text)) {
		return fmt.Sprintf("It is %d bytes that are not text.", len(text)), err
	}
	from := min(max(in.Offset, 0), len(text))
	if from+page < len(text) {
		return fmt.Sprintf("%s\n[it goes on at offset %d, of %d]", strings.ToValidUTF8(text[from:from+page], ""), from+page, len(text)), nil
	}
	return cmp.Or(strings.ToValidUTF8(text[from:], ""), "[empty]"), nil
}

func (h *hands) search(in query) (string, error) {
	var found strings.Builder
	for _, f := range h.Files {
		if f.Size > skill.MaxDocumentSize {
			continue
		}
		text, err := h.Text(f.Path)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(text) {
			if found.Len() > page/2 {
				return found.String() + "[there may be more]", nil
			} else if strings.Contains(strings.ToLower(line), strings.ToLower(in.Text)) && merge.IsText([]byte(line)) {
				fmt.Fprintf(&found, "%s: %.300s\n", f.Path, strings.TrimSpace(line))
			}
		}
	}
	return cmp.Or(found.String(), "No file has it."), nil
}

// target returns the name of a file that may be changed. An agent that reaches for another place has been misled, so none of its work counts.
func (h *hands) target(p place, size int) (string, error) {
	name := path.Clean(strings.ReplaceAll(p.Path, `\`, "/"))
	switch h.written += size; {
	case !fs.ValidPath(name) || name[0] == '~' || strings.Index(name, ":") == 1:
		return "", fmt.Errorf("%w: it tried to change %.200q, outside its workspace", llm.ErrStop, p.Path)
	case h.written > mostWritten:
		return "", fmt.Errorf("%w: %w", llm.ErrStop, errTooMuch)
	case !strings.HasPrefix(name, h.Area+"/") && (name != memoryFile || !h.Files.Get(name).Exists()):
		return "", fmt.Errorf("only what is under %s/ can be changed", h.Area)
	case slices.ContainsFunc(h.Files, func(f skill.File) bool {
		return strings.HasPrefix(f.Path, name+"/") || strings.HasPrefix(name, f.Path+"/")
	}):
		return "", errors.New("one name can't be both a file and a folder")
	}
	return name, nil
}

func (h *hands) write(in writing) (string, error) {
	name, err := h.target(in.place, len(in.Content))
	if err == nil {
		h.Files = h.Files.With(name, h.keep(name, []byte(in.Content), in.Executable || h.Files.Get(name).Exec))
	}
	return "Written.", err
}

func (h *hands) edit(in editing) (string, error) {
	name, err := h.target(in.place, len(in.Replace))
	if err != nil {
		return "", err
	}
	text, err := h.Text(name)
	if err != nil {
		return "", err
	}
	if text, err = proposal.Replace(text, in.Find, in.Replace); err != nil {
		return "", fmt.Errorf("%q %w", name, err)
	}
	h.Add(name, text)
	return "Changed.", nil
}

func (h *hands) remove(in place) (string, error) {
	name, err := h.target(in, 0)
	if err == nil {
		_, err = h.Text(name)
	}
	if err == nil {
		h.Files = h.Files.With(name, skill.File{})
	}
	return "Deleted.", err
}
