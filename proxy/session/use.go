package session

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skillclaw/fs/skill"
)

const (
	mostPerCall = 4    // a call that reads more skills than this is looking through the catalog
	mostPerTurn = 256  // bounds the cost of a strange one
	longestPath = 4096 // anything longer is not one
)

// toolKind is what a tool does, as far as skills go.
type toolKind int

const (
	otherTool toolKind = iota
	loadsSkill
	managesSkill
	listsSkills
	readsFile
	writesFile
	runsShell
)

func kindOf(tool string) toolKind {
	switch strings.ToLower(tool[strings.LastIndexByte(tool, '.')+1:]) {
	case "skill", "skill_view", "use_skill", "load_skill", "read_skill":
		return loadsSkill
	case "skill_manage":
		return managesSkill
	case "skills_list":
		return listsSkills
	case "read", "read_file", "file_read", "readfile", "view_file":
		return readsFile
	case "write", "write_file", "file_write", "writefile", "create_file", "append_file", "edit", "edit_file", "file_edit",
		"multiedit", "patch", "apply_patch":
		return writesFile
	case "bash", "shell", "terminal", "exec", "exec_command", "shell_command", "local_shell", "powershell",
		"run_command", "execute_shell_command":
		return runsShell
	}
	return otherTool
}

// argument returns the first of some members that a call's arguments have.
func (c Call) argument(names ...string) gjson.Result {
	if strings.HasPrefix(strings.TrimSpace(c.Function.Arguments), "{") {
		for _, name := range names {
			if value := gjson.Get(c.Function.Arguments, name); value.Exists() {
				return value
			}
		}
	}
	return gjson.Result{}
}

var patchedFile = regexp.MustCompile(`\*\*\* (?:Add|Update|Delete) File: (.+?)(?:\\n|\n|$)`)

// noteUses adds the skills that a call used. The result is zero if there is none yet.
func (t *Turn) noteUses(c Call, r Result) {
	var read, modified, touched []Use
	file := c.argument("file_path", "path", "filePath", "file").Str
	kind := kindOf(c.Function.Name)
	switch kind {
	case loadsSkill:
		read = []Use{loadedBy(c, r)}
	case managesSkill:
		for _, op := range append(c.argument("operations").Array(), c.argument("@this")) {
			modified = addUses(modified, Use{Name: lastName(op.Get("name").Str), Action: op.Get("action").Str})
		}
	case readsFile:
		read = usesAt(file, "")
	case writesFile:
		modified = usesAt(file, "edit")
	case runsShell:
		read, modified, touched = shellUses(c)
	default:
		touched = usesAt(file, "")
	}
	if kind == writesFile || kind == runsShell {
		for _, match := range patchedFile.FindAllStringSubmatch(c.Function.Arguments, mostPerTurn) {
			modified = addUses(modified, usesAt(match[1], "edit")...)
		}
	}
	t.Touched = addUses(t.Touched, slices.Concat(read, modified, touched)...)
	// A shell may fail at a later step, so there only a complaint about the skill itself counts.
	failed := func(u Use) bool {
		return r.Failed && (kind != runsShell || u.Path == "" || strings.Contains(r.Content, path.Base(u.Path)+": No such file"))
	}
	if len(read) <= mostPerCall {
		t.Read = addUses(t.Read, slices.DeleteFunc(read, failed)...)
	}
	t.Modified = addUses(t.Modified, slices.DeleteFunc(modified, failed)...)
}

// loadedBy returns the skill that a call names. Its result may give the folder, whose name is the true one.
func loadedBy(c Call, r Result) Use {
	dir := between(r.Content+"\n", baseDirectory, "\n")
	if strings.HasPrefix(r.Content, "{") {
		dir = gjson.Get(r.Content, "skill_dir").Str
	}
	if dir != "" {
		return inDirectory(dir)
	}
	return Use{Name: lastName(c.argument("skill", "name", "skill_name", "command").Str)}
}

// lastName drops a category.
func lastName(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

func slashed(file string) string {
	return path.Clean(strings.ReplaceAll(strings.TrimPrefix(file, "file://"), `\`, "/"))
}

func inDirectory(dir string) Use {
	dir = slashed(dir)
	return Use{Name: path.Base(dir), Path: dir + "/" + skill.Entrypoint}
}

// usesAt returns the skill that a file may belong to. Unless the file is a SKILL.md, only the library can tell.
func usesAt(file, action string) []Use {
	if file = slashed(file); len(file) > longestPath {
		return nil
	}
	_, inside, _ := strings.Cut("/"+file, "/skills/")
	name, _, _ := strings.Cut(inside, "/")
	if strings.EqualFold(path.Base(file), skill.Entrypoint) {
		name = path.Base(path.Dir(file))
	}
	if skill.CheckName(name) != nil || strings.ContainsAny(name, "${") { // a pattern or a variable is a scan
		return nil
	}
	return []Use{{Name: name, Path: file, Action: action}}
}

// Certain reports whether u is of a skill, and not of some file in a folder called skills.
func (u Use) Certain() bool {
	return u.Version != 0 || u.Path == "" || strings.EqualFold(path.Base(u.Path), skill.Entrypoint)
}

// addUses adds those that are new. One with a path takes the place of one with only the name.
func addUses(uses []Use, more ...Use) []Use {
	for _, u := range more {
		i := slices.IndexFunc(uses, func(have Use) bool {
			return have.Name == u.Name && (have.Path == u.Path || have.Path == "" || u.Path == "")
		})
		if i >= 0 {
			uses[i].Path = cmp.Or(uses[i].Path, u.Path)
		} else if u.Name != "" && len(u.Name)+len(u.Path) <= longestPath && len(uses) < mostPerTurn {
			uses = append(uses, u)
		}
	}
	return uses
}

// settled returns each skill once, with the id that the SkillClaw format derives from its name.
func settled(uses []Use) (skills []Use) {
	for _, u := range uses {
		if u.Certain() && !slices.ContainsFunc(skills, func(have Use) bool { return have.Name == u.Name }) {
			u.ID, u.Prompted = skill.ID(u.Name), false
			skills = append(skills, u)
		}
	}
	return skills
}
