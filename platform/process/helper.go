package process

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

func init() {
	if len(os.Args) == 0 {
		return
	}
	switch os.Args[0] {
	case supervisorName:
		supervise()
	case janitorName:
		tidy(os.Args[1])
	default:
		return
	}
	syscall.Exit(0) // os.Exit would run the race detector's hook, which sleeps
}

// The helpers' first arguments.
const (
	supervisorName = "skillclaw-supervisor"
	janitorName    = "skillclaw-janitor"
)

// helper is this program under another name. A signal to our group or terminal does not reach it.
func helper(name string, args ...string) (*exec.Cmd, error) {
	self := "/proc/self/exe" // still there after an upgrade has replaced the file
	if runtime.GOOS != "linux" {
		var err error
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	return &exec.Cmd{Path: self, Args: append([]string{name}, args...), Env: []string{}, SysProcAttr: detached()}, nil
}

type pipe struct{ read, write *os.File }

func newPipe() (p pipe, err error) {
	p.read, p.write, err = os.Pipe()
	return p, err
}

// alive is held open by this process and its supervisors. At its end, nothing writes to a scratch directory any more.
var alive = sync.OnceValues(newPipe)
