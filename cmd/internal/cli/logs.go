package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/resident"
	"skillclaw/platform/config"
)

func logsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use: "logs", Short: "Print the daemon's log", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := config.Home()
			if err != nil {
				return err
			}
			return printLog(cmd.Context(), filepath.Join(home, resident.DaemonLog), follow)
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing as it grows")
	return cmd
}

func printLog(ctx context.Context, path string, follow bool) error {
	for offset, tick := int64(0), time.Tick(200*time.Millisecond); ; {
		var err error
		if offset, err = printFrom(path, offset); err != nil || !follow {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// printFrom prints the file from an offset, or from its start if it has been rotated, and returns the new offset.
func printFrom(path string, offset int64) (int64, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if info.Size() < offset {
		offset = 0
	}
	n, err := io.Copy(os.Stdout, io.NewSectionReader(file, offset, info.Size()-offset))
	return offset + n, err
}
