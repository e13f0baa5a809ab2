package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/daemon"
	"skillclaw/cmd/internal/spaces"
	"skillclaw/platform/config"
)

// check is one line of the doctor's report.
type check struct {
	Subject string `json:"subject"`
	Check   string `json:"check"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail,omitempty"` // of a failure, the cause and the remedy
}

type checkup []check

func (c *checkup) add(subject, name, detail string, err error) bool {
	if err != nil {
		detail = err.Error()
	}
	*c = append(*c, check{subject, name, err == nil, detail})
	return err == nil
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check the configuration, the stores and the library", Args: takes(0, 0)}
	show := output(cmd, printCheckup)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		home, err := enter()
		if err != nil {
			return err
		}
		var c checkup
		s, err := call(cmd.Context(), library, daemon.Report, control.None{})
		c.stores(cmd.Context(), home, s)
		c.library(s, err)
		failed := 0
		for _, line := range c {
			if !line.OK {
				failed++
			}
		}
		if err := show(c); err != nil || failed == 0 {
			return err
		}
		return fmt.Errorf("%s failed", count(failed, "check"))
	}
	return cmd
}

func (c *checkup) stores(ctx context.Context, home string, s daemon.Status) {
	cfg, err := config.Load(home)
	if !c.add("Configuration", "it loads", "", err) {
		return
	}
	for _, message := range cfg.Unknown {
		c.add("Configuration", "a key is ignored", message, nil)
	}
	try := func(subject, inUse string, address spaces.Address, err error, open func(string, spaces.Address, *config.Config) (spaces.Space, error)) {
		var space spaces.Space
		if err == nil {
			space, err = open(home, address, &cfg)
		}
		if err != nil {
			c.add(subject, "it is configured", "", err)
			return
		}
		subject += " " + space.Label
		if s.Running && inUse != space.Label {
			c.add(subject, "the daemon uses it", "", errors.New("it does not; run `skillclaw stop` and `skillclaw mount`"))
		}
		if _, err := os.Stat(address.Root); address.Root != "" && errors.Is(err, fs.ErrNotExist) && inUse != space.Label {
			c.add(subject, "its directory is new", "the next `skillclaw mount` makes it", nil)
			return
		}
		for _, f := range space.Check(ctx) {
			c.add(subject, f.Check, f.Took.Round(time.Millisecond).String(), f.Err)
		}
	}
	if personal, err := spaces.Personal(&cfg); cfg.Personal.Backend != "" {
		try("Personal store", s.Personal, personal, err, spaces.OpenPersonal)
	}
	if group, err := spaces.Group(&cfg); cfg.Sharing.Enabled {
		try("Group", s.Group, group, err, spaces.OpenGroup)
	}
}

func (c *checkup) library(s daemon.Status, err error) {
	detail := count(s.Skills, "skill") + "; the daemon is not running"
	if s.Running {
		detail = fmt.Sprintf("%s in %s", count(s.Skills, "skill"), count(len(s.Folders), "folder"))
	}
	c.add("Library", "it opens", detail, err)
	for _, p := range s.Problems {
		*c = append(*c, check{"Library", short(p.Path), false, p.Message})
	}
}

func printCheckup(w io.Writer, c checkup) {
	subject := ""
	for _, line := range c {
		if line.Subject != subject {
			subject = line.Subject
			fmt.Fprintln(w, subject)
		}
		switch {
		case !line.OK:
			fmt.Fprintf(w, "  FAIL  %s: %s\n", line.Check, line.Detail)
		case line.Detail != "":
			fmt.Fprintf(w, "  ok    %s (%s)\n", line.Check, line.Detail)
		default:
			fmt.Fprintf(w, "  ok    %s\n", line.Check)
		}
	}
}
