//go:build linux || darwin

package mount

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
	"skillclaw/platform/idle"
)

// daemonDied tells the child of a death that may not close its pipe; see abort.
const daemonDied = syscall.SIGUSR1

// RunHelper is the child process. It answers the daemon on its standard input and output until the daemon ends.
func RunHelper() error {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, daemonDied)
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE) // it must outlive the daemon

	var source atomic.Value
	go func() {
		serve(&source)
		ended <- daemonDied
	}()
	<-ended
	var errs []error
	for _, l := range listings(func(l listing) bool { return l.source == source.Load() }) {
		l.abort()
		errs = append(errs, l.detach())
	}
	return errors.Join(errs...)
}

func serve(source *atomic.Value) {
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	var warming sync.Mutex
	for {
		var req request
		var r reply
		if requests.Decode(&req) != nil {
			return
		}
		switch req.Op {
		case opGuard:
			source.Store(req.Mount)
		case opWriters:
			r.Paths = slices.DeleteFunc(req.Paths, func(p string) bool { return !hasWriter(filepath.Join(req.Mount, p)) })
		case opTouch:
			for _, p := range req.Paths {
				touch(filepath.Join(req.Mount, p))
			}
		case opWarm:
			go func() {
				warming.Lock()
				defer warming.Unlock()
				warm(req.Mount, req.Paths, req.Dirs)
				idle.Shrink()
			}()
		}
		if replies.Encode(r) != nil {
			return
		}
	}
}

// open opens a file so that it can't block, and without Go's poller, which would cost a message.
func open(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(fd, false)
	return os.NewFile(uintptr(fd), path), nil
}

func hasWriter(path string) bool {
	file, err := open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return folder.HasWriter(file)
}

// touch raises a modification event. A directory's mtime moves, for agents that poll it; a file's is kept.
func touch(path string) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
	case info.IsDir():
		_ = os.Chtimes(path, time.Time{}, time.Now())
	case info.Mode().IsRegular():
		_ = os.Chtimes(path, time.Time{}, info.ModTime())
	}
}

// warm does what an agent's scan will do, for the paths and the listings of dirs.
func warm(mount string, paths, dirs []string) {
	if slices.Contains(paths, ".") {
		paths = []string{"."}
	}
	for _, p := range paths {
		visit(filepath.Join(mount, p))
	}
	for _, dir := range dirs {
		list(filepath.Join(mount, dir))
	}
}

func visit(path string) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
	case info.IsDir():
		for _, name := range list(path) {
			if !strings.HasPrefix(name, ".") && !folder.Ignored(name) {
				visit(filepath.Join(path, name))
			}
		}
	case info.Mode().IsRegular() && info.Name() == skill.Entrypoint:
		if file, err := open(path); err == nil {
			_, _ = io.CopyN(io.Discard, file, skill.MaxDocumentSize)
			_, _ = file.Stat() // reading made the kernel doubt the atime
			_ = file.Close()
		}
	}
}

func list(dir string) []string {
	d, err := open(dir)
	if err != nil {
		return nil
	}
	defer d.Close()
	names, _ := d.Readdirnames(-1)
	_, _ = d.Stat() // as for a file
	return names
}
