package lint

import (
	"path"
	"slices"
	"strings"

	"skillclaw/fs/skill"
)

// Power is something in a skill that makes an agent act without being asked.
type Power struct {
	Kind string // for people, as in "a hook"
	File string
	Line int
	Text string // equal when the power is the same, however the file around it changes
}

// The kinds of power.
const (
	hook       = "a hook"
	permission = "a tool permission"
	command    = "a command that runs on load"
	dependency = "a dependency that is installed"
	handover   = "a credential that is handed over"
	server     = "a tool server"
	schedule   = "a scheduled job"
	plugin     = "a part of a plugin"
	script     = "a script that runs unasked"
	unreadable = "a setting that agents may read differently"
)

const (
	// With this file, Claude Code loads a skill's folder as a plugin.
	pluginManifest = ".claude-plugin/plugin.json"
	codexSettings  = "agents/openai.yaml"
	ampServers     = "mcp.json"
)

// pluginParts are the files and folders of a plugin that act by themselves.
var pluginParts = []string{".claude-plugin", ".mcp.json", ".lsp.json", "settings.json", "hooks", "monitors", "bin", "agents", "commands"}

// Powers lists the powers of a skill. It reads only the files that agents load.
func Powers(tree skill.Tree, blobs skill.Blobs) ([]Power, error) {
	var powers []Power
	isPlugin := tree.Get(pluginManifest).Exists()
	for _, f := range tree {
		top, _, _ := strings.Cut(f.Path, "/")
		var read func(string, []byte) []Power
		switch {
		case strings.EqualFold(path.Base(f.Path), skill.Entrypoint): // some agents list a skill inside a skill
			read = documentPowers
		case f.Path == codexSettings:
			read = codexPowers
		case f.Path == ampServers:
			powers = append(powers, wholeFile(server, f))
		case isPlugin && slices.Contains(pluginParts, top):
			powers = append(powers, wholeFile(plugin, f))
		}
		if read != nil {
			data, err := blobs.Blob(f.Hash)
			if err != nil {
				return nil, &skill.FileError{Path: f.Path, Err: err}
			}
			powers = append(powers, read(f.Path, data)...)
		}
	}
	return append(powers, scripts(tree, powers)...), nil
}

func wholeFile(kind string, f skill.File) Power {
	return Power{Kind: kind, File: f.Path, Line: 1, Text: f.Path + " " + f.Hash.String()}
}

func documentPowers(file string, doc []byte) []Power {
	if path.Dir(file) != "." { // only the skill's own SKILL.md comes normalized
		if normal, err := skill.Normalize(doc); err == nil {
			doc = normal
		}
	}
	return append(fieldPowers(file, doc), commands(file, doc)...)
}

// scripts returns the skill's files that a hook or a command names: to change one is to change what runs.
func scripts(tree skill.Tree, powers []Power) (found []Power) {
	named := map[string]bool{}
	for _, p := range powers {
		if p.Kind == hook || p.Kind == command || p.Kind == server {
			for word := range strings.FieldsFuncSeq(p.Text, func(r rune) bool { return strings.ContainsRune(" \t\n/\\\"'`;|&<>(){}=,", r) }) {
				named[word] = true
			}
		}
	}
	for _, f := range tree {
		if name := path.Base(f.Path); named[name] && path.Ext(name) != ".md" && f.Path != ampServers {
			found = append(found, wholeFile(script, f))
		}
	}
	return found
}
