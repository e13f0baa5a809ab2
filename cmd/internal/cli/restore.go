package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillclaw/platform/agents/route"
	"skillclaw/platform/config"
)

func restoreAgentCommand() *cobra.Command {
	var backup string
	cmd := &cobra.Command{
		Use:   "restore AGENT",
		Short: "Take the proxy out of an agent's settings",
		Long: `Take the proxy out of an agent's settings.

Only the keys that SkillClaw set go back, and only if they still hold its values.
Keys that the Python SkillClaw left are taken from its backups, or removed.`,
		Args: takes(1, 1), ValidArgs: agentNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			agent := args[0]
			home, err := config.Home()
			if err != nil {
				return err
			}
			// An agent must be able to get its settings back while ours are broken.
			cfg, _ := config.Load(home)
			routes := route.Open(home)
			files := make([]string, 1)
			if backup == "" {
				files, err = routes.Restore(cmd.Context(), agent, route.For(&cfg))
			} else if backup, err = filepath.Abs(backup); err == nil {
				files[0], err = routes.RestoreBackup(cmd.Context(), agent, backup)
			}
			if err != nil {
				return err
			}
			_, err = fmt.Print(printable(restored(agent, files, &cfg)))
			return err
		},
	}
	cmd.Flags().StringVar(&backup, "backup", "", "replace the whole settings file with the one at `PATH`")
	return cmd
}

func restored(agent string, files []string, cfg *config.Config) string {
	var out strings.Builder
	for _, file := range files {
		fmt.Fprintf(&out, "Restored %s.\n", short(file))
	}
	if len(files) == 0 {
		fmt.Fprintf(&out, "The settings of %s hold nothing of SkillClaw's.\n", agent)
	} else if restart := route.Restart(agent); restart != "" {
		fmt.Fprintf(&out, "If it is running, restart it: %s\n", restart)
	}
	if slices.Contains(cfg.ClawType, agent) {
		fmt.Fprintf(&out, "claw_type names %s, so `skillclaw start` will route it again.\n", agent)
	}
	return out.String()
}
