package session

import (
	"cmp"
	"strings"
)

// framing is what agents put in the user's name, as pairs of a start and an end.
// It holds their catalogs and the user's private instructions, and says nothing of the task.
var framing = [][2]string{
	{"<system-reminder>", "</system-reminder>"},
	{"<local-command-caveat>", "</local-command-caveat>"},
	{"<command-message>", "</command-message>"},
	{"<environment_context>", "</environment_context>"},
	{"<user_instructions>", "</user_instructions>"},
	{"# AGENTS.md instructions", "</INSTRUCTIONS>"},
	{"<skills_instructions>", "</skills_instructions>"},
	{"<available_skills>", "</available_skills>"},
	{"<memory-context>", "</memory-context>"},
	{"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"},
}

// The marks of a skill's text in a message.
const (
	baseDirectory     = "Base directory for this skill: " // Claude Code and opencode
	hermesDirectory   = "[Skill directory: "
	hermesInvocation  = `[IMPORTANT: The user has invoked the "`
	hermesInstruction = "alongside the skill invocation: "
	openClawRuntime   = "\n\nRuntime: agent="
)

// readPrompt returns the user's own words in a block, and the skills that the block loads. Their text is dropped.
func readPrompt(block string) (words string, uses []Use) {
	for _, ends := range framing {
		block = without(block, ends[0], ends[1])
	}
	block, _, _ = strings.Cut(block, openClawRuntime)
	switch block = strings.TrimSpace(block); {
	case strings.HasPrefix(block, baseDirectory):
		return "", []Use{inDirectory(between(block+"\n", baseDirectory, "\n"))}
	case strings.HasPrefix(block, "<skill>"): // Codex
		return "", []Use{{Name: between(block, "<name>", "</name>"), Path: between(block, "<path>", "</path>")}}
	case strings.HasPrefix(block, "<command-name>"): // Claude Code's own commands look the same, so the next block decides
		command := between(block, "<command-name>", "</command-name>") + " " + between(block, "<command-args>", "</command-args>")
		_, rest, _ := strings.Cut(block, baseDirectory)
		if rest != "" {
			_, uses = readPrompt(baseDirectory + rest)
		}
		return strings.TrimSpace(command), uses
	case strings.HasPrefix(block, hermesInvocation):
		name := between(block, hermesInvocation, `"`)
		if uses = preloaded(block); uses == nil {
			uses = []Use{{Name: name}}
		}
		_, instruction, _ := strings.Cut(block, hermesInstruction)
		return strings.TrimSpace("/" + name + " " + cmp.Or(instruction, between(block, "\nUser instruction: ", "\n"))), uses
	}
	return block, nil
}

// preloaded returns the skills whose text Hermes has put in a block.
func preloaded(block string) (uses []Use) {
	for _, rest := range strings.Split(block, hermesDirectory)[1:] {
		if dir, _, ok := strings.Cut(rest, "]"); ok {
			uses = addUses(uses, inDirectory(dir))
		}
	}
	return uses
}

// between returns the text from the first start to the next end, or "".
func between(text, start, end string) string {
	_, text, _ = strings.Cut(text, start)
	if text, _, ok := strings.Cut(text, end); ok {
		return strings.TrimSpace(text)
	}
	return ""
}

// without drops each stretch from start to end.
func without(text, start, end string) string {
	var kept []string
	for {
		before, rest, _ := strings.Cut(text, start)
		_, after, closed := strings.Cut(rest, end)
		if !closed {
			return strings.Join(append(kept, text), "")
		}
		kept, text = append(kept, before), after
	}
}
