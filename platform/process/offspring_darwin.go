package process

import (
	"bytes"
	"crypto/rand"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// adopt does what it can where orphans go to launchd: it notes descendants as they appear, and knows the rest by their
// session or by a mark in their environment. One that sheds all three between two looks escapes.
func adopt(attr *syscall.ProcAttr) (offspring func() []int, err error) {
	f := &family{mark: "SKILLCLAW_TREE_" + rand.Text() + "=1", seen: map[identity]bool{}}
	attr.Sys = &syscall.SysProcAttr{Setpgid: true}
	attr.Env = append(attr.Env, f.mark)
	go func() {
		for range time.Tick(200 * time.Millisecond) {
			f.living()
		}
	}()
	return f.living, nil
}

// identity tells a process from a later one with its number.
type identity struct {
	pid   int32
	start unix.Timeval
}

type family struct {
	mark string
	mu   sync.Mutex
	seen map[identity]bool // whether it is ours
}

func (f *family) living() (pids []int) {
	const zombie = 5
	f.mu.Lock()
	defer f.mu.Unlock()
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	self := os.Getpid()
	ours := map[int32]bool{int32(self): true}
	for grown := true; grown; {
		grown = false
		for i := range all {
			p := &all[i]
			if ours[p.Proc.P_pid] || p.Proc.P_stat == zombie {
				continue
			}
			id := identity{p.Proc.P_pid, p.Proc.P_starttime}
			known, seen := f.seen[id]
			f.seen[id] = known || ours[p.Eproc.Ppid] || !seen && f.marked(int(id.pid))
			if f.seen[id] {
				ours[id.pid], grown = true, true
				pids = append(pids, int(id.pid))
			}
		}
	}
	return pids
}

func (f *family) marked(pid int) bool {
	if session, err := unix.Getsid(pid); err == nil && session == os.Getpid() {
		return true
	}
	block, _ := unix.SysctlRaw("kern.procargs2", pid) // the arguments and the environment
	return bytes.Contains(block, []byte(f.mark))
}
