package agents

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// NanoClaw runs from a git checkout, which is its home.
var nanoclaw = Agent{
	Name: "nanoclaw",
	// These come with the checkout, and only work in its containers.
	State: []string{
		"agent-browser", "frontend-engineer", "onecli-gateway", "self-customize", "slack-formatting", "vercel-cli", "welcome",
	},
	Plain:  "its containers could not enter a mount",
	home:   nanoclawHome,
	folder: func(home string) string { return filepath.Join(home, "container", "skills") },
}

// workingDirectory matches in a systemd unit and in a launchd property list.
var workingDirectory = regexp.MustCompile(`(?m)^\s*WorkingDirectory=(.+)|<key>WorkingDirectory</key>\s*<string>([^<]+)`)

// nanoclawHome is where its service runs, or else a usual place for the checkout.
func nanoclawHome() string {
	var homes []string
	for _, service := range slices.Concat(
		matches(inUserHome("Library/LaunchAgents"), "com.nanoclaw*.plist", ""),
		matches(inUserHome(".config/systemd/user"), "nanoclaw*.service", ""),
	) {
		text, _ := os.ReadFile(service)
		if m := workingDirectory.FindStringSubmatch(string(text)); m != nil {
			dir := strings.TrimSpace(strings.ReplaceAll(m[1], "%h", inUserHome("")) + html.UnescapeString(m[2]))
			if filepath.IsAbs(dir) {
				homes = append(homes, dir)
			}
		}
	}
	return firstDir(append(homes, inUserHome("nanoclaw"), inUserHome("code/nanoclaw"), inUserHome(".nanoclaw"))...)
}
