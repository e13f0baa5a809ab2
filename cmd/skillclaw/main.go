// Skillclaw gives every agent on every machine one skill library.
package main

import (
	"os"

	"skillclaw/cmd/internal/cli"
)

func main() { os.Exit(cli.Main()) }
