// Skillclaw-evolve-server improves a group's skills from its members' sessions.
package main

import (
	"os"

	"skillclaw/cmd/internal/server"
)

func main() { os.Exit(server.Main()) }
