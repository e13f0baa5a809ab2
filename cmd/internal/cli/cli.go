// Package cli is the skillclaw command line.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"skillclaw/cmd/internal/build"
	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/resident"
	"skillclaw/fs/mount"
	"skillclaw/platform/service"
)

// Main runs the command in os.Args and returns the exit code.
func Main() int {
	if len(os.Args) == 2 && os.Args[1] == mount.HelperCommand {
		return exitCode(mount.RunHelper())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if service.Started() {
		return exitCode(resident.Run(ctx, resident.DaemonLog, runService))
	}
	loadServiceEnv()
	return exitCode(newRoot().ExecuteContext(ctx))
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return 130
	}
	fmt.Fprintln(os.Stderr, "skillclaw:", printable(err.Error()))
	return 1
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "skillclaw",
		Short:         "One skill library for every agent, on every machine",
		Version:       build.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		startCommand(), sessionsCommand(), evolveCommand(), tasksCommand(), dashboardCommand(), validationCommand(), serviceCommand(), watchdogCommand(),
		mountCommand(), unmountCommand(), stopCommand(), statusCommand(), logsCommand(), configCommand(), skillsCommand(),
		groupCommand(), setupCommand(), doctorCommand(), restoreAgentCommand(), daemonCommand(),
		&cobra.Command{
			Use: "version", Short: "Print the version", Args: takes(0, 0),
			Run: func(*cobra.Command, []string) { fmt.Println("skillclaw", build.Version()) },
		},
	)
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
}

// takes checks the number of arguments, and shows the usage if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, errors.New("an argument is missing"))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// output adds --json to a command, and returns a function that prints a result either way.
func output[T any](cmd *cobra.Command, text func(io.Writer, T)) func(T) error {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return func(result T) error {
		if *asJSON {
			out := json.NewEncoder(os.Stdout)
			out.SetIndent("", "  ")
			out.SetEscapeHTML(false)
			return out.Encode(result)
		}
		var out strings.Builder
		text(&out, result)
		_, err := fmt.Print(printable(out.String()))
		return err
	}
}

// showing has a command make one call, and print its result either way.
func showing[In, Out any](cmd *cobra.Command, n need, m control.Method[In, Out], input func(args []string) In, text func(io.Writer, Out)) *cobra.Command {
	show := output(cmd, text)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out, err := call(cmd.Context(), n, m, input(args))
		if err != nil {
			return err
		}
		return show(out)
	}
	return cmd
}

func noInput([]string) control.None { return control.None{} }

func firstArgument(args []string) string { return append(args, "")[0] }

// printable keeps text that others wrote from commanding the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// printContent prints a file's text: safely on a terminal, and exactly elsewhere.
func printContent(text string) error {
	if isTerminal(os.Stdout) {
		text = printable(text)
	}
	_, err := fmt.Print(text)
	return err
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
