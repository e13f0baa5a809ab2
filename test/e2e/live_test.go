//go:build linux

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"skillclaw/test/rig"
)

// open opens a file until the test ends, or the caller closes it.
func open(t *testing.T, path string, flag int) *os.File {
	t.Helper()
	file, err := os.OpenFile(path, flag, 0o644)
	rig.Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestAWatchingAgentNoticesUpdates(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		seed(m, "deploy")

		// Agents reload on any event, and must find the change when they do.
		awaitReload := func(change func() (name, text string)) {
			t.Helper()
			time.Sleep(quiet) // let the events of earlier changes pass
			watcher, err := fsnotify.NewWatcher()
			rig.Check(t, err)
			defer watcher.Close()
			rig.Check(t, errors.Join(watcher.Add(m.Codex.Path), watcher.Add(m.Codex.Join("deploy"))))
			name, text := change()
			for deadline := time.After(rig.Patience); ; {
				select {
				case event := <-watcher.Events:
					_ = watcher.Add(event.Name) // it may be a new folder
					if m.Codex.Holds(name, text) == nil {
						return
					}
				case err := <-watcher.Errors:
					t.Fatal(err)
				case <-deadline:
					t.Fatalf("no event followed the arrival of %s", name)
				}
			}
		}
		awaitReload(func() (string, string) { return "deploy/SKILL.md", m.Claude.Edit("deploy", 3, "A new step.") })
		awaitReload(func() (string, string) { return "review/SKILL.md", m.Claude.Add("review") })
	})
}

func TestAPollingAgentNoticesUpdatesAndNothingElse(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		seed(m, "steady")
		text := seed(m, "deploy")
		mtime := func(name string) int64 { return m.Codex.Stat(name).ModTime().UnixNano() }
		awaitNewer := func(name string, before int64) {
			t.Helper()
			rig.Eventually(t, func() error {
				if mtime(name) <= before {
					return fmt.Errorf("the mtime of %s has not advanced", name)
				}
				return nil
			})
		}
		steady, file, folder := mtime("steady/SKILL.md"), mtime("deploy/SKILL.md"), mtime("deploy")

		// The size stays the same, so only the time can tell.
		m.Codex.Await("deploy/SKILL.md", m.Claude.Edit("deploy", 3, strings.ToUpper(step(text, 3))))
		awaitNewer("deploy/SKILL.md", file)
		awaitNewer("deploy", folder)

		root := mtime(".")
		seed(m, "review")
		awaitNewer(".", root)

		m.Stop()
		m.Mount(mode)
		wantEqual(t, "the mtime of an unchanged skill", mtime("steady/SKILL.md"), steady)
	})
}

func TestAReaderSeesOneVersionWhole(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		// Longer than the kernel reads ahead.
		before, after := strings.Repeat("old\n", 200_000), strings.Repeat("newer\n", 100_000)
		m.Claude.Write("deploy/data.txt", before)
		seed(m, "deploy")

		reader := open(t, m.Codex.Join("deploy/data.txt"), os.O_RDONLY)
		head := make([]byte, 100)
		_, err := io.ReadFull(reader, head)
		rig.Check(t, err)

		m.Claude.Write("deploy/data.txt", after)
		m.Codex.Await("deploy/data.txt", after)
		rest, err := io.ReadAll(reader)
		rig.Check(t, err)
		if got := string(head) + string(rest); got != before {
			t.Fatalf("read %d bytes with %d new lines, want the %d old bytes", len(got), strings.Count(got, "newer"), len(before))
		}
	})
}

func TestARunningScriptFinishesAsItBegan(t *testing.T) {
	// A shell reads its script piecemeal, so the last line is read after the pause.
	script := func(version string) string {
		padding := strings.Repeat("# "+version+"\n", 50_000)
		return "#!/bin/sh\necho >\"$HOME/started\"\nread -r go\n" + padding + "echo " + version + "\n"
	}
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		m.Claude.WriteMode("deploy/run.sh", script("old"), 0o755)
		seed(m, "deploy")

		var output bytes.Buffer
		cmd := m.Command(t.Context(), "sh", "-c", `exec "$0"`, m.Codex.Join("deploy/run.sh"))
		cmd.Stdout, cmd.Stderr = &output, &output
		input, err := cmd.StdinPipe()
		rig.Check(t, err)
		rig.Check(t, cmd.Start())
		m.Home.Await("started", "\n")

		m.Claude.Write("deploy/run.sh", script("newer"))
		m.Codex.Await("deploy/run.sh", script("newer"))
		rig.Check(t, errors.Join(input.Close(), cmd.Wait()))
		wantEqual(t, "the running script's output", output.String(), "old\n")
		wantEqual(t, "the next run's output", m.Sh(m.Codex, "deploy/run.sh"), "newer\n")
	})
}

func TestAnAppendDuringAnUpdateIsNotLost(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		seed(m, "deploy")
		writer := open(t, m.Codex.Join("deploy/SKILL.md"), os.O_WRONLY|os.O_APPEND)

		update := m.Claude.Edit("deploy", 1, "An update of another length.")
		rig.Eventually(t, func() error {
			if len(m.Log("deploy")) < 2 {
				return errors.New("the update is not in the library")
			}
			return nil
		})
		time.Sleep(quiet) // the daemon has had its chance to replace the open file
		_, err := writer.WriteString("Appended.\n")
		rig.Check(t, errors.Join(err, writer.Close()))

		m.Claude.Await("deploy/SKILL.md", update+"Appended.\n")
		m.Codex.Await("deploy/SKILL.md", update+"Appended.\n")
		wantCalm(t, m)
	})
}

func TestAFileThatIsNeverClosedHoldsUpNoCommand(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		seed(m, "deploy")
		writer := open(t, m.Claude.Join("deploy/journal.txt"), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
		_, err := writer.WriteString("Started.\n")
		rig.Check(t, err)

		seed(m, "review")
		m.MustRun("skills", "remove", "review")
		wantLibrary(t, m, "deploy")
		m.Codex.WantNo("review", "deploy/journal.txt")
		m.Stop()
		m.Claude.Want("deploy/journal.txt", "Started.\n")
	})
}
