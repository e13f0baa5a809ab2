package session

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// scriptedCommand is a command in the JavaScript that Codex's exec tool takes.
	scriptedCommand = regexp.MustCompile(`\b(?:cmd|command)["']?\s*:\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`)")
	// shellToken is an operator, or a word with its quotes.
	shellToken = regexp.MustCompile(`[;&|\n()]+|>+|<+|(?:"[^"]*"|'[^']*'|[^\s;&|()<>"'])+`)
	unquote    = strings.NewReplacer(`"`, "", "'", "")

	// These programs look at files without taking in a skill, and these change them.
	scanners = strings.Fields("ls ll dir tree find fd grep egrep rg ag stat file wc du test [ [[ echo printf git diff realpath readlink dirname basename cp for")
	writers  = strings.Fields("tee rm mv touch chmod mkdir")
	shells   = strings.Fields("sh bash zsh dash")
)

// commands returns what a call asks a shell to run.
func (c Call) commands() (commands []string) {
	command := c.argument("command", "cmd", "commands")
	switch words := command.Array(); {
	case command.Type == gjson.String:
		return []string{command.Str}
	case len(words) > 0:
		for _, word := range words {
			commands = append(commands, word.Str)
		}
		if slices.Contains(shells, path.Base(commands[0])) { // bash -lc SCRIPT
			return commands[len(commands)-1:]
		}
		return []string{strings.Join(commands, " ")}
	}
	script := c.Function.Arguments
	if input := c.argument("input", "code"); input.Exists() {
		script = input.Str
	}
	for _, match := range scriptedCommand.FindAllStringSubmatch(script, mostPerTurn) {
		if literal := match[1]; literal[0] == '"' {
			commands = append(commands, gjson.Parse(literal).Str)
		} else {
			commands = append(commands, literal[1:len(literal)-1])
		}
	}
	return commands
}

// shellUses reads a call's commands just well enough to tell what they do with the skills' files that they name.
func shellUses(c Call) (read, modified, touched []Use) {
	for _, command := range c.commands() {
		dir := c.argument("workdir", "cwd").Str
		if !strings.Contains(strings.ToLower(command+dir), "skill") {
			continue
		}
		for _, words := range simpleCommands(command) {
			program := path.Base(words[0])
			if at := slices.Index(words, "skills"); at > 0 && len(words) > at+2 && words[at+1] == "show" && strings.HasPrefix(path.Base(words[at-1]), "skillclaw") {
				read = addUses(read, Use{Name: words[at+2]})
			}
			inPlace := program == "sed" && slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "-i") })
			for i, word := range words {
				file := within(dir, word)
				switch {
				case program == "cd" && i > 0:
					dir, touched = file, addUses(touched, usesAt(file, "")...)
				case !strings.ContainsAny(word, `/\.`): // no file's name
				case i > 0 && (words[i-1][0] == '>' || inPlace || slices.Contains(writers, program)):
					modified = addUses(modified, usesAt(file, "shell")...)
				case slices.Contains(scanners, program):
					touched = addUses(touched, usesAt(file, "")...)
				default:
					read = addUses(read, usesAt(file, "")...)
				}
			}
		}
	}
	return read, modified, touched
}

// simpleCommands splits a script into lists of words, none empty.
func simpleCommands(script string) (commands [][]string) {
	var words []string
	for _, token := range append(shellToken.FindAllString(script, -1), ";") {
		if word := unquote.Replace(token); !strings.ContainsAny(token[:1], ";&|\n()") && word != "" {
			words = append(words, word)
		} else if word != "" && len(words) > 0 {
			commands, words = append(commands, words), nil
		}
	}
	return commands
}

func within(dir, file string) string {
	if dir == "" || len(dir) > longestPath || strings.ContainsAny(file[:1], "/~$") || strings.Contains(file, `:\`) {
		return file
	}
	return dir + "/" + file
}
