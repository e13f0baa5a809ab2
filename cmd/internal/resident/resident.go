// Package resident is what the daemon and the evolve server do alike when the system runs them.
package resident

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"

	"gopkg.in/natefinch/lumberjack.v2"

	"skillclaw/cmd/internal/envfile"
	"skillclaw/platform/config"
	"skillclaw/platform/service"
)

// The logs in a home.
const (
	DaemonLog = "skillclaw.log"
	ServerLog = "evolve-server.log"
	crashLog  = "crash.log"
)

// CheckFlags has the evolve server only check its flags. A directory follows it, and then the flags.
const CheckFlags = "check-flags"

const failure = "the service failed"

// Failed is what a log has before the cause of a service's failure.
const Failed = failure + `" error=`

// Log returns a log file that is rotated at 10 MB.
func Log(path string) io.WriteCloser {
	return &lumberjack.Logger{Filename: path, MaxSize: 10, MaxBackups: 2}
}

// Crashes opens the file for what a process says as it dies. It is not the log, which Windows could not rotate while it is open.
func Crashes(home string) (*os.File, error) {
	const largest = 1 << 20
	path, flags := filepath.Join(home, crashLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > largest {
		flags |= os.O_TRUNC
	}
	return os.OpenFile(path, flags, 0o600)
}

// Run is service.Enter, with the variables of the home's service.env. As nobody sees a service's output, its failure goes to a log.
func Run(ctx context.Context, logName string, work func(ctx context.Context, home string, args []string) error) error {
	return service.Enter(ctx, func(ctx context.Context, dir string, args []string) error {
		home, err := config.Home()
		if err == nil {
			err = os.MkdirAll(home, 0o700)
		}
		if err != nil {
			return err
		}
		if crashes, err := Crashes(home); err == nil { // it can run without
			_, _ = debug.SetCrashOutput(crashes, debug.CrashOptions{}), crashes.Close()
		}
		if err = errors.Join(os.Chdir(dir), envfile.Load(filepath.Join(home, envfile.OfService))); err == nil {
			err = work(ctx, home, args)
		}
		if err == nil || errors.Is(err, context.Canceled) {
			return nil
		}
		log := Log(filepath.Join(home, logName))
		defer log.Close()
		slog.New(slog.NewTextHandler(log, nil)).Error(failure, "error", err)
		return err
	})
}
