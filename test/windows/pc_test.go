//go:build wine && linux

package windows

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"skillclaw/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.LoopbackOnly) }

// program returns the path of skillclaw.exe, or of user.exe from testdata.
func program(name string) string { return filepath.Join(filepath.Dir(rig.Binary()), name+".exe") }

var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Dir(rig.Binary())+"/", "skillclaw/cmd/...", "./testdata/user")
	cmd.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building for Windows: %w\n%s", err, out)
	}
	return nil
})

// A pc is one person's Windows: a Wine prefix of its own, with its own services.
// Its folders are as Linux sees them; path gives them as Windows does.
type pc struct {
	Profile, State, Claude, Hermes rig.Dir

	t     *testing.T
	host  *rig.Machine // for its emptied environment
	drive rig.Dir
}

// newPC boots a Windows that has Claude Code, and shuts it down when the test ends.
func newPC(t *testing.T) *pc {
	t.Helper()
	rig.NeedTools(t, "wine", "wineserver", "x86_64-w64-mingw32-gcc")
	rig.Check(t, build())
	host := rig.NewMachine(t, "win")
	prefix := host.Home.Mkdir("prefix")
	host.Env = append(host.Env, "WINEPREFIX="+prefix.Path, "WINEDEBUG=-all", "LANG=C.UTF-8")
	p := &pc{t: t, host: host, drive: prefix.Sub("drive_c")}
	// The server is kept, or Wine would boot again for each command. Only this prefix's is ended.
	rig.Check(t, p.exec("wineserver", "--persistent").Err)
	t.Cleanup(func() {
		if log, err := os.ReadFile(p.State.Join("skillclaw.log")); err == nil && t.Failed() {
			t.Logf("the Windows daemon's log:\n%s", log)
		}
		rig.Check(t, errors.Join(p.exec("wineserver", "--kill").Err, p.exec("wineserver", "--wait").Err))
	})
	script, err := filepath.Abs("prefix.sh")
	rig.Check(t, err)
	rig.Check(t, p.exec(script).Err)
	p.Profile = p.drive.Sub("users/win")
	p.State, p.Claude, p.Hermes = p.Profile.Sub(".skillclaw"), p.Profile.Mkdir(".claude/skills"), p.Profile.Sub("AppData/Local/hermes/skills")
	return p
}

// path returns the Windows path of a Linux one.
func (p *pc) path(linux string) string {
	if rest, ok := strings.CutPrefix(linux, p.drive.Path); ok {
		return "C:" + strings.ReplaceAll(rest, "/", `\`)
	}
	return "Z:" + strings.ReplaceAll(linux, "/", `\`)
}

// exec runs a Linux program to its end. Its output goes to files, since Wine's lasting processes would keep a pipe open.
func (p *pc) exec(program string, args ...string) rig.Result {
	p.t.Helper()
	return p.execWith(nil, program, args...)
}

func (p *pc) execWith(input io.Reader, program string, args ...string) rig.Result {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cmd := p.host.Command(ctx, program, args...)
	cmd.Stdin = input
	capture := func(w *io.Writer) func() string {
		file, err := os.CreateTemp(p.host.Home.Path, "output")
		rig.Check(p.t, err)
		*w = file
		return func() string { _ = file.Close(); return p.host.Home.Read(filepath.Base(file.Name())) }
	}
	stdout, stderr := capture(&cmd.Stdout), capture(&cmd.Stderr)
	err := cmd.Run()
	result := rig.Result{Stdout: stdout(), Stderr: stderr()}
	if err != nil {
		result.Err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), errors.Join(err, ctx.Err()), result)
	}
	return result
}

// Exec runs any Windows program, such as sc.
func (p *pc) Exec(program string, args ...string) rig.Result {
	p.t.Helper()
	return p.exec("wine", append([]string{program}, args...)...)
}

// Run runs skillclaw.exe, whatever comes of it.
func (p *pc) Run(args ...string) rig.Result { return p.Exec(program("skillclaw"), args...) }

// MustRun runs skillclaw.exe, requires success and returns the standard output.
func (p *pc) MustRun(args ...string) string {
	p.t.Helper()
	result := p.Run(args...)
	rig.Check(p.t, result.Err)
	return result.Stdout
}

// Status reports on the machine, whether or not its daemon runs.
func (p *pc) Status() (status rig.Status) {
	p.t.Helper()
	rig.Check(p.t, json.Unmarshal([]byte(p.MustRun("status", "--json")), &status))
	return status
}

// Join configures a group in a shared folder. It applies at the next start.
func (p *pc) Join(store rig.Dir, group string) {
	p.t.Helper()
	p.MustRun("config", "sharing.backend", "local")
	p.MustRun("config", "sharing.local_root", p.path(store.Path))
	p.MustRun("config", "sharing.group_id", group)
	p.MustRun("config", "sharing.enabled", "true")
}

// Sync returns once every save has been taken and sent, and every update received.
func (p *pc) Sync() {
	p.t.Helper()
	p.MustRun("skills", "sync")
}

// do has user.exe act on files, so that Windows's rules apply.
func (p *pc) do(verb string, files ...string) string {
	p.t.Helper()
	args := []string{verb}
	for _, file := range files {
		args = append(args, p.path(file))
	}
	result := p.Exec(program("user"), args...)
	rig.Check(p.t, result.Err)
	return result.Stdout
}

// hold keeps a file open as "scan", "view" or "append" does, until release writes its last words and closes it.
func (p *pc) hold(how, file string) (release func(last string)) {
	p.t.Helper()
	cmd := p.host.Command(p.t.Context(), "wine", program("user"), how, p.path(file))
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	rig.Check(p.t, errors.Join(inErr, outErr, cmd.Start()))
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		p.t.Fatalf("%s could not be opened: %v", file, cmd.Wait())
	}
	return func(last string) {
		p.t.Helper()
		_, err := io.WriteString(in, last)
		rig.Check(p.t, errors.Join(err, in.Close(), cmd.Wait()))
	}
}
