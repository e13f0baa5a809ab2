package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/daemon"
)

func searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search WORDS...", Short: "Find the skills that suit a task, best first",
		Long:    "Find the skills that suit a task, best first. Give a few words, or describe the task.",
		Example: "  skillclaw skills search rename a column without downtime",
		Args:    takes(1, math.MaxInt),
	}
	limit := cmd.Flags().Int("limit", 10, "the most skills to list")
	show := output(cmd, printHits)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query := daemon.Query{Text: strings.Join(args, " "), Limit: *limit}
		switch {
		case strings.TrimSpace(query.Text) == "":
			return usageError(cmd, errors.New("there are no words to search for"))
		case query.Limit < 1:
			return usageError(cmd, errors.New("--limit must be at least 1"))
		}
		found, err := call(cmd.Context(), library, daemon.Search, query)
		if err != nil {
			return err
		}
		if found.Note != "" {
			fmt.Fprintln(os.Stderr, "skillclaw:", printable(found.Note))
		}
		return show(found.Hits)
	}
	return cmd
}

// printHits gives descriptions whole, since an agent chooses by them.
func printHits(w io.Writer, hits []daemon.Hit) {
	if len(hits) == 0 {
		fmt.Fprintln(w, "No skill matches. Try other words, or see them all with `skillclaw skills list`.")
		return
	}
	for _, h := range hits {
		fmt.Fprintf(w, "%s\n    %.1024s\n", h.Name, oneLine(h.Description))
	}
	fmt.Fprintln(w, "\nRead one with `skillclaw skills show NAME`.")
}
