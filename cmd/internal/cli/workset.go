package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/daemon"
	"skillclaw/syncd"
)

func pinCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pin NAME", Short: "Have every folder list a skill, however large the library", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := call(cmd.Context(), folders, daemon.Pin, args[0])
			return report(err, "Pinned %s. Every folder lists it, unless it excludes or has deleted it.", args[0])
		},
	}
}

func unpinCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unpin NAME", Short: "Let a pinned skill be listed only where there is room", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := call(cmd.Context(), folders, daemon.Unpin, args[0])
			return report(err, "Unpinned %s.", args[0])
		},
	}
}

func unusedCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "unused", Short: "List the skills that no session has used for 90 days", Args: takes(0, 0)}
	return showing(cmd, library, daemon.Unused, noInput, func(w io.Writer, list []syncd.Unused) {
		if len(list) == 0 {
			fmt.Fprintln(w, "No skill is known to be unused. That takes 90 days of recorded sessions to tell.")
			return
		}
		table := newTable(w)
		fmt.Fprintln(table, "NAME\tSPACE\tLAST USED OR CHANGED")
		for _, u := range list {
			fmt.Fprintf(table, "%s\t%s\t%s\n", u.Name, u.Space, u.Since.Local().Format("2006-01-02"))
		}
		_ = table.Flush()
		fmt.Fprintln(w, "\n`skillclaw skills remove NAME` retires one, and `skillclaw skills pin NAME` keeps it.")
		fmt.Fprintln(w, "Only this machine's sessions are counted, so ask before you retire one of the group's.")
	})
}
