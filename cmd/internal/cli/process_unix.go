//go:build unix

package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// refuseSuspension keeps the terminal from stopping this process, which would freeze its mounts and with them the agents.
func refuseSuspension() {
	signal.Ignore(syscall.SIGTTIN, syscall.SIGTTOU)
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTSTP)
	go func() {
		for range asked {
			fmt.Fprintln(os.Stderr, "\nSuspending would freeze the folders. Press Ctrl-C, then run the command again with --daemon.")
		}
	}()
}
