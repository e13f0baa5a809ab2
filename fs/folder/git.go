package folder

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Exclude keeps these skill directories, and no others, out of git. It lists
// them in the work tree's info/exclude. Outside a work tree it lists them in a
// .gitignore, since dotfiles are often kept in a repository that is elsewhere or yet to be made.
func (f *Folder) Exclude(dirs []string) error {
	if info, err := f.root.Lstat(".git"); err == nil && info.IsDir() {
		return f.updateBlock(f.root, ".git/info/exclude", patterns("/", dirs))
	}
	gitDir, prefix, err := f.findGit()
	if err != nil {
		return err
	}
	if gitDir == "" {
		if len(dirs) > 0 {
			dirs = append([]string{gitIgnore}, dirs...)
		}
		return f.updateBlock(f.root, gitIgnore, patterns("/", dirs))
	}
	root, err := os.OpenRoot(gitDir)
	if err != nil {
		return err
	}
	defer root.Close()
	return f.updateBlock(root, "info/exclude", patterns(prefix, dirs))
}

// findGit returns the git directory of the work tree around the folder, and the folder's path in that tree.
func (f *Folder) findGit() (gitDir, prefix string, err error) {
	if pointer, err := f.root.ReadFile(".git"); err == nil {
		return f.followGitFile(f.path, pointer), "/", nil
	}
	prefix = "/"
	for dir := f.path; dir != filepath.Dir(dir); {
		prefix, dir = "/"+filepath.Base(dir)+prefix, filepath.Dir(dir)
		dotGit := filepath.Join(dir, ".git")
		info, err := os.Stat(dotGit)
		switch {
		case err != nil:
		case info.IsDir():
			return dotGit, prefix, nil
		default:
			pointer, err := os.ReadFile(dotGit)
			return f.followGitFile(dir, pointer), prefix, err
		}
	}
	return "", "", nil
}

// followGitFile reads the .git file of a submodule or a linked work tree.
func (f *Folder) followGitFile(dir string, pointer []byte) string {
	follow := func(from, to string) string {
		if to = strings.TrimSpace(to); filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	gitDir := follow(dir, strings.TrimPrefix(string(pointer), "gitdir:"))
	if Within(gitDir, f.path) {
		return ""
	}
	if common, err := os.ReadFile(filepath.Join(gitDir, "commondir")); err == nil {
		return follow(gitDir, string(common))
	}
	return gitDir
}

var gitSpecial = regexp.MustCompile(`[\\*?\[ ]`)

func patterns(prefix string, dirs []string) string {
	var text strings.Builder
	for _, dir := range dirs {
		text.WriteString(gitSpecial.ReplaceAllString(prefix+dir, `\$0`) + "\n")
	}
	return text.String()
}

// updateBlock sets this folder's lines in an ignore file and leaves the rest of it alone.
func (f *Folder) updateBlock(root *os.Root, name, lines string) error {
	old, err := root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	begin, end := "# SkillClaw: the group's skills in "+f.path+"\n", "# SkillClaw: end\n"
	before, rest, _ := strings.Cut(string(old), begin)
	_, after, _ := strings.Cut(rest, end)
	if lines != "" {
		if before != "" && !strings.HasSuffix(before, "\n") {
			before += "\n"
		}
		lines = begin + lines + end
	}
	text := []byte(before + lines + after)
	switch {
	case bytes.Equal(text, old):
		return nil
	case len(text) == 0:
		return root.Remove(name)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(name), tempPrefix+"exclude")
	err = root.WriteFile(temp, text, 0o666)
	if err == nil {
		err = syncOne(root, temp)
	}
	if err != nil {
		return errors.Join(err, unlessMissing(root.Remove(temp)))
	}
	return root.Rename(temp, name)
}
