package source

import (
	"path"
	"slices"
	"strings"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

const deepestCategory = 3

// layoutDirs say how a repository is built, not what its skills are about.
var layoutDirs = []string{
	"src", "lib", "docs", "examples", "plugins", "packages", "public", "data", "test", "tests",
	"assets", "references", "scripts", "templates",
}

// category returns what the folders above a skill say of its subject: mlops
// for skills/mlops/lora, and nothing for plugins/python/skills/testing.
func category(dir string) string {
	above := strings.Split(strings.ToLower(path.Dir(dir)), "/")
	for i, name := range slices.Backward(above) {
		if strings.HasSuffix(name, "skills") || name == "skill" || name[0] == '.' {
			above = above[i+1:]
			break
		}
	}
	if len(above) > deepestCategory || slices.ContainsFunc(above, func(name string) bool {
		// Hermes, the agent that shows categories, takes only these characters.
		return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" || name[0] == '_' || name == strings.ToLower(path.Base(dir)) ||
			slices.Contains(layoutDirs, name) || skill.CheckName(name) != nil || folder.Ignored(name)
	}) {
		return ""
	}
	return path.Join(above...)
}
