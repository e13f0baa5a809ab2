package agents

import (
	"os"
	"path/filepath"
	"strings"
)

// startDir is what relative paths in the environment meant, before a command changed directory.
var startDir, _ = os.Getwd()

// PathFrom returns the absolute path that an environment variable names, or else the fallback.
func PathFrom(variable, fallback string) string {
	path := strings.TrimSpace(os.Getenv(variable))
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		return inUserHome(rest)
	}
	switch {
	case path == "":
		return fallback
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return InProject(path)
}

// InProject returns the absolute path of a name in the directory where this process was started.
func InProject(name string) string { return filepath.Join(startDir, name) }

func inUserHome(name string) string {
	home, _ := os.UserHomeDir() // without one no agent is found, and the user names a folder
	return filepath.Join(home, name)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// firstDir returns the first of the paths that is a directory, or else the last.
func firstDir(paths ...string) string {
	for _, path := range paths {
		if isDir(path) {
			return path
		}
	}
	return paths[len(paths)-1]
}

// matches lists dir/NAME/rest for each NAME that fits pattern. Unlike Glob, it takes dir literally.
func matches(dir, pattern, rest string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			paths = append(paths, filepath.Join(dir, entry.Name(), rest))
		}
	}
	return paths
}
