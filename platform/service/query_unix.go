//go:build unix

package service

import (
	"cmp"
	"errors"
	"os/exec"
	"runtime"
	"strings"

	"skillclaw/platform/idle"
)

// query does not use the library, which takes a manager that can't be reached for a service that does not run.
// A job that is loaded may be started again by launchd, though it has no process now.
func (s Service) query() (state State, loaded bool, err error) {
	if runtime.GOOS == "darwin" {
		return s.queryLaunchd()
	}
	args := []string{"is-active", s.Name + ".service"}
	if !s.System {
		args = append(args, "--user")
	}
	out, err := exec.Command("systemctl", args...).Output()
	switch strings.TrimSpace(string(out)) {
	case "":
		return Unknown, false, complaint(err)
	case "active", "activating", "reloading":
		return Running, false, nil
	}
	return Stopped, false, nil
}

var launchdPID = idle.Pattern(`(?m)^\s*("PID"|pid) = \d+`)

func (s Service) queryLaunchd() (state State, loaded bool, err error) {
	const noSuchJob = 113
	args := []string{"list", s.Name}
	if s.System { // without sudo, `list` has only the user's own jobs
		args = []string{"print", "system/" + s.Name}
	}
	out, err := exec.Command("launchctl", args...).Output()
	var exit *exec.ExitError
	switch {
	case errors.As(err, &exit) && exit.ExitCode() == noSuchJob:
		return Stopped, false, nil
	case err != nil:
		return Unknown, false, complaint(err)
	case launchdPID().Match(out):
		return Running, true, nil
	}
	return Stopped, true, nil
}

// complaint prefers what a command said to its exit status.
func complaint(err error) error {
	var exit *exec.ExitError
	if errors.As(err, &exit) && len(exit.Stderr) > 0 {
		return errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return cmp.Or(err, errors.New("the manager gave no answer"))
}
