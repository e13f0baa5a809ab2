package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// checkPython fails if the Python SkillClaw's daemon runs. It outlives `pip uninstall`, and our `stop` does not reach it.
func checkPython() error {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	path := filepath.Join(home, ".skillclaw", "skillclaw.pid") // it knows no other home
	text, _ := os.ReadFile(path)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || pid <= 0 || pid == os.Getpid() || !isPythonDaemon(pid, path) { // a crash leaves the file, and numbers are reused
		return nil
	}
	return fmt.Errorf("the Python SkillClaw is still running, and its pulls delete personal skills from its folder; end it with `%s %d`", killCommand, pid)
}

func warnOfPython() {
	if err := checkPython(); err != nil {
		fmt.Fprintln(os.Stderr, "Warning:", err)
	}
}
