package service

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
)

// marker is the first argument of a program that the system has started as a Service.
const marker = "as-service"

// Started reports whether this process is a Service.
func Started() bool { return len(os.Args) > 4 && os.Args[1] == marker }

// Enter takes up a Service's environment, and calls work with its directory and arguments.
// The context ends when the system asks it to stop. If work fails, the process must exit non-zero, and is restarted.
func Enter(ctx context.Context, work func(ctx context.Context, dir string, args []string) error) error {
	name, dir, rest := os.Args[2], os.Args[3], os.Args[4:]
	end := slices.Index(rest, "--")
	if end < 0 {
		return errors.New("the service's definition is damaged; run `skillclaw service install` again")
	}
	for _, pair := range rest[:end] {
		variable, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(variable, value); err != nil {
			return err
		}
	}
	return supervise(ctx, name, func(ctx context.Context) error { return work(ctx, dir, rest[end+1:]) })
}
