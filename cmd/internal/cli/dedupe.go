package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/daemon"
	"skillclaw/evolve/dedupe"
)

func dedupeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dedupe", Short: "Find skills that are copies of each other", Args: takes(0, 0),
		Long: "Find skills that are copies of each other.\nExact copies differ only in name or whitespace, and can be folded into one. Near copies are only reported; `skillclaw evolve run` has a model merge them.",
	}
	apply := cmd.Flags().Bool("apply", false, "fold each group of exact copies into one skill")
	show := output(cmd, func(w io.Writer, groups []daemon.Duplicates) { printDuplicates(w, groups, *apply) })
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		needs := library
		if *apply {
			needs = folders
		}
		groups, err := call(cmd.Context(), needs, daemon.Dedupe, *apply)
		if err != nil {
			return err
		}
		return show(groups)
	}
	return cmd
}

func printDuplicates(w io.Writer, groups []daemon.Duplicates, applied bool) {
	if len(groups) == 0 {
		fmt.Fprintln(w, "There are no duplicates.")
		return
	}
	exact, folded := 0, 0
	for _, g := range groups {
		fmt.Fprintf(w, "%-5s %3.0f%%  %s\n", g.Kind, 100*g.Similarity, strings.Join(g.Skills, ", "))
		if len(g.Folded) > 0 {
			fmt.Fprintf(w, "%12sfolded %s into %s\n", "", strings.Join(g.Folded, ", "), g.Kept)
		}
		for _, name := range slices.Sorted(maps.Keys(g.Left)) {
			fmt.Fprintf(w, "%12sleft %s: %s\n", "", name, g.Left[name])
		}
		if folded += len(g.Folded); g.Kind == dedupe.Exact {
			exact++
		}
	}
	switch {
	case folded > 0:
		fmt.Fprintf(w, "\nFolded %s; `skillclaw skills restore NAME` brings one back.\n", count(folded, "skill"))
	case exact > 0 && !applied:
		fmt.Fprintln(w, "\n`skillclaw skills dedupe --apply` folds the exact copies.")
	}
}
