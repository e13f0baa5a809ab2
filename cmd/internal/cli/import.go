package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"skillclaw/cmd/internal/control"
	"skillclaw/cmd/internal/daemon"
	"skillclaw/cmd/internal/source"
	"skillclaw/fs/skill"
	"skillclaw/fs/skill/lint"
	"skillclaw/syncd"
)

// A batch is small enough to keep the daemon's memory low and its folders moving.
const (
	importBatchSkills = 200
	importBatchBytes  = 8 << 20
)

// The outcomes of a skill that is never offered to the library.
const (
	blocked  syncd.Outcome = "blocked"
	repeated syncd.Outcome = "repeated" // an earlier skill of the source is the same
)

// imported is an element of `skills import --json`.
type imported struct {
	daemon.Linted
	Category string        `json:"category,omitempty"`
	Outcome  syncd.Outcome `json:"outcome"`
}

func (i imported) skipped() bool { return i.Outcome == blocked || i.Outcome == syncd.Taken }

// importer is one run of `skills import`.
type importer struct {
	source         *source.Source
	dryRun, accept bool
	results        []imported
}

func importCommand() *cobra.Command {
	var im importer
	var opts source.Options
	cmd := &cobra.Command{
		Use: "import DIR|GIT-URL [NAME...]", Short: "Add the skills of a folder or a git repository", Args: takes(1, math.MaxInt),
		Long: `Add the skills of a folder or a git repository, or only the named ones. They are
personal until pushed. A skill is skipped if lint blocks it or a different skill
has its name; the command then fails, having imported the rest.`,
	}
	cmd.Flags().BoolVar(&im.dryRun, "dry-run", false, "say what would happen, and change nothing")
	cmd.Flags().BoolVar(&im.accept, "accept", false, "accept the findings of the named skills")
	cmd.Flags().StringVar(&opts.Path, "path", "", "take only the skills at or under this `PATH` of the source")
	cmd.Flags().StringVar(&opts.Ref, "ref", "", "the branch, tag or commit `REF` to clone")
	show := output(cmd, im.print)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		opts.Prompt = isTerminal(os.Stdin)
		if im.source, err = source.Open(cmd.Context(), args[0], opts); err != nil {
			return err
		}
		defer im.source.Close()
		switch {
		case len(args) > 1:
			err = im.source.Pick(args[1:])
		case im.accept && len(im.source.Dirs) > 1:
			err = usageError(cmd, errors.New("--accept needs the names of the skills whose findings you have read"))
		}
		if err != nil {
			return err
		}
		needs := folders
		if im.dryRun {
			needs = library
		}
		if err := withDaemon(cmd.Context(), needs, func(dial control.Dialer) error { return im.run(cmd.Context(), dial) }); err != nil {
			return err
		}
		if err := show(im.results); err != nil || !slices.ContainsFunc(im.results, imported.skipped) {
			return err
		}
		return errors.New("not every skill can be imported")
	}
	return cmd
}

func (im *importer) run(ctx context.Context, dial control.Dialer) error {
	defer showProgress(ctx, dial)()
	offered := map[string]skill.Hash{}
	for dirs := im.source.Dirs; len(dirs) > 0; {
		var batch []source.Skill
		var linted []daemon.Linted
		for size := int64(0); len(dirs) > 0 && len(batch) < importBatchSkills && size < importBatchBytes; dirs = dirs[1:] {
			s := im.source.Read(dirs[0])
			batch, size = append(batch, s), size+s.Files.Size()
			linted = append(linted, daemon.Linted{Name: s.Name, Path: dirs[0], Findings: s.Findings})
		}
		if err := im.mark(linted); err != nil {
			return err
		}
		if err := im.offer(ctx, dial, batch, linted, offered); err != nil {
			return err
		}
	}
	return nil
}

// mark is markAccepted, which a dry run must not let write.
func (im *importer) mark(linted []daemon.Linted) error {
	_, err := markAccepted(linted, im.accept && !im.dryRun)
	if im.accept && im.dryRun {
		for _, l := range linted {
			lint.Accepted{}.Add(l.Name, l.Findings)
		}
	}
	return err
}

// offer gives the library those of a batch that may go in. offered has the versions so far, by name.
func (im *importer) offer(ctx context.Context, dial control.Dialer, batch []source.Skill, linted []daemon.Linted, offered map[string]skill.Hash) error {
	additions := daemon.Additions{DryRun: im.dryRun}
	var places []int // of the additions in the results
	for i, s := range batch {
		result := imported{Linted: linted[i], Category: s.Category}
		switch earlier, seen := offered[s.Name]; {
		case lint.Blocked(result.Findings):
			result.Outcome = blocked
		case seen && earlier == s.Files.Hash():
			result.Outcome = repeated
		case seen:
			result.Outcome = syncd.Taken
		default:
			a := syncd.Addition{Name: s.Name, Category: s.Category, Origin: im.source.Origin(result.Path), Files: s.Files}
			if !im.dryRun {
				a.Contents = s.Contents
			}
			offered[s.Name] = s.Files.Hash()
			additions.Skills, places = append(additions.Skills, a), append(places, len(im.results))
		}
		im.results = append(im.results, result)
	}
	outcomes, err := daemon.Add.Call(ctx, dial, additions)
	for i, outcome := range outcomes {
		im.results[places[i]].Outcome = outcome
	}
	return err
}

func (im *importer) print(w io.Writer, results []imported) {
	verb, total := "Imported", map[syncd.Outcome]int{}
	if im.dryRun {
		verb = "Would import"
	}
	for _, r := range results {
		total[r.Outcome]++
		switch r.Outcome {
		case syncd.Added:
			fmt.Fprintf(w, "%s %s.\n", verb, r.Name)
		case blocked:
			fmt.Fprintf(w, "Skipped %s: it is blocked.\n", oneLine(r.Name))
		case syncd.Taken:
			fmt.Fprintf(w, "Skipped %s: a different skill is named %s.\n", oneLine(r.Path), r.Name)
		}
		for _, f := range r.Findings {
			if f.Blocks() || r.Outcome == syncd.Added && f.Risky() {
				printFinding(w, r.Path, f)
			}
		}
	}
	fmt.Fprintf(w, "%s %s; %d already in the library, %d blocked, %d with a name that is taken.\n",
		verb, count(total[syncd.Added], "skill"), total[syncd.Present], total[blocked], total[syncd.Taken])
	if total[blocked] > 0 {
		fmt.Fprintln(w, "If a finding is harmless, import that skill again by NAME with --accept.")
	}
	if total[syncd.Added] > 0 && !im.dryRun {
		fmt.Fprintln(w, "They are personal until `skillclaw skills push`. `skillclaw skills lint` has the other warnings.")
	}
}
