package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/daemon"
	"skillclaw/evolve/wiki"
)

func wikiCommand() *cobra.Command {
	var forget bool
	cmd := &cobra.Command{Use: "wiki [PAGE]", Short: "List the pages of the wiki engine, or print one", Args: takes(0, 1)}
	cmd.Flags().BoolVar(&forget, "forget", false, "erase that page, for everyone")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && forget {
			return usageError(cmd, errors.New("--forget needs a page"))
		}
		return withDaemon(cmd.Context(), stores, func(dial control.Dialer) error { return showWiki(cmd.Context(), dial, firstArgument(args), forget) })
	}
	return cmd
}

func showWiki(ctx context.Context, dial control.Dialer, name string, forget bool) error {
	pages, err := daemon.ReadWiki.Call(ctx, dial, control.None{})
	switch {
	case err != nil:
		return err
	case len(pages) == 0 && name == "":
		return report(nil, "The library has no wiki yet. One is kept with `skillclaw config evolve.engine wiki`, or the server's --engine wiki.\nThat of a workspace of tasks is in its folder wiki.")
	case name == "":
		return report(nil, "%s", strings.Join(slices.Sorted(maps.Keys(pages)), "\n"))
	}
	page, err := findPage(pages, name)
	if err != nil {
		return err
	} else if !forget {
		return printContent(pages[page])
	}
	_, err = daemon.ForgetPage.Call(ctx, dial, page)
	return report(err, "%s is erased.", page)
}

// findPage takes a page's path, or a pattern's name.
func findPage(pages wiki.Wiki, name string) (string, error) {
	file := strings.TrimSuffix(name, ".md") + ".md"
	for _, page := range []string{file, path.Join(path.Dir(file), "patterns", path.Base(file))} {
		if _, ok := pages[page]; ok {
			return page, nil
		}
	}
	return "", fmt.Errorf("the wiki has no page %q; `skillclaw evolve wiki` lists them", name)
}
