package agents

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

var hermes = Agent{
	Name:       "hermes",
	Categories: true,
	State:      []string{"_org", "*.bak", "*.rollback-broken"},
	Bundled:    hermesBundled,
	home:       hermesHome,
	profiles:   func() string { return filepath.Join(hermesHome(), "profiles") },
}

// hermesHome is the default profile's home, even when HERMES_HOME selects another profile.
func hermesHome() string {
	fallback := inUserHome(".hermes")
	if runtime.GOOS == "windows" {
		fallback = filepath.Join(PathFrom("LOCALAPPDATA", inUserHome("AppData/Local")), "hermes")
	}
	home := PathFrom("HERMES_HOME", fallback)
	if parent := filepath.Dir(home); filepath.Base(parent) == "profiles" {
		return filepath.Dir(parent)
	}
	return home
}

// HermesProfile is the directory of the profile that a plain `hermes` uses, given the default profile's.
func HermesProfile(home string) string {
	dir := PathFrom("HERMES_HOME", home)
	active, _ := os.ReadFile(filepath.Join(home, "active_profile"))
	if profile := strings.TrimSpace(string(active)); dir == home && filepath.IsLocal(profile) && profile != "default" {
		return filepath.Join(home, "profiles", profile)
	}
	return dir
}

// hermesBundled reads .bundled_manifest, which has a line "name:md5" for each skill.
func hermesBundled(folder fs.FS) (map[string]bool, error) {
	manifest, err := fs.ReadFile(folder, ".bundled_manifest")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := map[string]bool{}
	for line := range strings.Lines(string(manifest)) {
		if name, _, _ := strings.Cut(strings.TrimSpace(line), ":"); name != "" {
			names[name] = true
		}
	}
	return names, err
}
