package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/daemon"
	"skillclaw/cmd/internal/source"
	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
	"skillclaw/platform/config"
)

func lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lint [DIR|NAME...]", Short: "Check skills for faults and risky content",
		Long: "Check the library, some of its skills, or the skills in a folder.\nIt fails if a finding blocks. A folder needs no daemon.",
	}
	accept := cmd.Flags().Bool("accept", false, "accept the findings, for as long as what they found is the same")
	show := output(cmd, printLinted)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		linted, err := lintAll(cmd.Context(), args)
		if err == nil {
			_, err = markAccepted(linted, *accept)
		}
		if err == nil {
			err = show(linted)
		}
		if n := having(linted, lint.Block); err == nil && n > 0 {
			return fmt.Errorf("%s blocked; if a finding is harmless, lint that skill again with --accept", count(n, "skill"))
		}
		return err
	}
	return cmd
}

// lintAll reads the folders first, while relative paths still hold.
func lintAll(ctx context.Context, args []string) (linted []daemon.Linted, err error) {
	var names []string
	for _, arg := range args {
		found, err := lintDir(ctx, arg)
		if err != nil && skill.CheckName(arg) == nil && (errors.Is(err, source.ErrEmpty) || !isDir(arg)) {
			names = append(names, arg)
		} else if err != nil {
			return nil, err
		}
		linted = append(linted, found...)
	}
	if len(names) == 0 && len(args) > 0 {
		return linted, nil
	}
	found, err := call(ctx, library, daemon.Lint, names)
	return append(found, linted...), err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func lintDir(ctx context.Context, dir string) (linted []daemon.Linted, err error) {
	src, err := source.OpenDir(dir, "")
	if err != nil {
		return nil, err
	}
	defer src.Close()
	if strings.EqualFold(filepath.Base(dir), skill.Entrypoint) {
		dir = filepath.Dir(dir)
	}
	for _, at := range src.Dirs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s := src.Read(at)
		linted = append(linted, daemon.Linted{Name: s.Name, Path: filepath.Join(dir, at), Findings: s.Findings})
	}
	return linted, nil
}

// markAccepted marks the findings that have been accepted. With rest it accepts the others, and returns their number.
func markAccepted(linted []daemon.Linted, rest bool) (n int, err error) {
	home, err := config.Home()
	if err != nil {
		return 0, err
	}
	known, err := lint.LoadAccepted(home)
	if err != nil {
		return 0, err
	}
	added := lint.Accepted{}
	for _, l := range linted {
		if known.Mark(l.Name, l.Findings); rest {
			n += added.Add(l.Name, l.Findings)
		}
	}
	if n == 0 {
		return 0, nil
	}
	return n, added.Save(home)
}

func acceptCommand() *cobra.Command {
	return &cobra.Command{
		Use: "accept NAME", Short: "Let a held version through as it is, and accept what lint finds in the skill", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withDaemon(cmd.Context(), folders, func(dial control.Dialer) error { return accept(cmd.Context(), dial, args[0]) })
		},
	}
}

func accept(ctx context.Context, dial control.Dialer, name string) error {
	_, notReleased := daemon.Accept.Call(ctx, dial, name)
	if notReleased == nil {
		_ = report(nil, "The held version of %s is let through.", name)
	}
	linted, err := daemon.Lint.Call(ctx, dial, []string{name})
	n := 0
	if err == nil {
		n, err = markAccepted(linted, true)
	}
	switch {
	case n == 0:
		return cmp.Or(notReleased, err)
	case notReleased != nil:
		return report(err, "Accepted %s; %v.", count(n, "finding"), notReleased)
	}
	return report(err, "Accepted %s.", count(n, "finding"))
}

// having counts the skills with an open finding of this severity.
func having(linted []daemon.Linted, severity lint.Severity) (n int) {
	for _, l := range linted {
		if slices.ContainsFunc(l.Findings, func(f lint.Finding) bool { return f.Severity == severity && !f.Accepted }) {
			n++
		}
	}
	return n
}

func printLinted(w io.Writer, linted []daemon.Linted) {
	accepted := 0
	for _, l := range linted {
		for _, f := range l.Findings {
			if f.Accepted {
				accepted++
			} else if f.Severity != lint.Note || len(linted) == 1 {
				printFinding(w, cmp.Or(l.Path, l.Name), f)
			}
		}
	}
	fmt.Fprintf(w, "Checked %s: %d blocked, %d with warnings", count(len(linted), "skill"), having(linted, lint.Block), having(linted, lint.Warn))
	if accepted > 0 {
		fmt.Fprintf(w, ", %s accepted", count(accepted, "finding"))
	}
	fmt.Fprintln(w, ".")
}

func printFinding(w io.Writer, dir string, f lint.Finding) {
	fmt.Fprintf(w, "%s:%d: %s: %s [%s]\n    %s\n", oneLine(filepath.Join(dir, f.File)), f.Line, f.Severity, oneLine(f.Message), f.Rule, f.Remedy)
}
