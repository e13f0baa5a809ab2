package folder

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/windows"
)

// treeWatch is one watch over a whole folder. fsnotify has no such thing, and its handle
// on each directory would keep people from renaming the ones above.
type treeWatch struct {
	path    string
	dir     windows.Handle
	stop    windows.Handle
	done    chan struct{}
	pending windows.Overlapped
	buffer  [64 << 10]byte // the most that a network share takes
}

// watchTree tells w of every change under the folder at path, until it is closed.
func watchTree(path string, w *watcher) (_ io.Closer, err error) {
	t := &treeWatch{path: path, done: make(chan struct{})}
	defer func() {
		if err != nil {
			t.release()
		}
	}()
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	if t.dir, err = windows.CreateFile(name, windows.FILE_LIST_DIRECTORY, shareAll, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OVERLAPPED, 0); err != nil {
		return nil, err
	}
	if t.stop, err = windows.CreateEvent(nil, 1, 0, nil); err != nil {
		return nil, err
	}
	if t.pending.HEvent, err = windows.CreateEvent(nil, 1, 0, nil); err != nil {
		return nil, err
	}
	if err = t.ask(); err != nil {
		return nil, err
	}
	go func() {
		defer close(t.done)
		if err := t.run(w); err != nil {
			w.fail(os.NewSyscallError("the watch has ended", err))
		}
	}()
	return t, nil
}

func (t *treeWatch) Close() error {
	err := windows.SetEvent(t.stop)
	<-t.done
	t.release()
	return err
}

func (t *treeWatch) release() {
	for _, h := range []windows.Handle{t.dir, t.stop, t.pending.HEvent} {
		if h != 0 && h != windows.InvalidHandle {
			_ = windows.CloseHandle(h)
		}
	}
}

func (t *treeWatch) ask() error {
	const changes = windows.FILE_NOTIFY_CHANGE_FILE_NAME | windows.FILE_NOTIFY_CHANGE_DIR_NAME |
		windows.FILE_NOTIFY_CHANGE_SIZE | windows.FILE_NOTIFY_CHANGE_LAST_WRITE
	return windows.ReadDirectoryChanges(t.dir, &t.buffer[0], uint32(len(t.buffer)), true, changes, nil, &t.pending, 0)
}

func (t *treeWatch) run(w *watcher) error {
	for {
		woken, err := windows.WaitForMultipleObjects([]windows.Handle{t.stop, t.pending.HEvent}, false, windows.INFINITE)
		var size uint32
		if err != nil || woken == windows.WAIT_OBJECT_0 {
			_ = windows.CancelIoEx(t.dir, &t.pending)
			_ = windows.GetOverlappedResult(t.dir, &t.pending, &size, true) // until then the system may write to the buffer
			return err
		}
		if err = windows.GetOverlappedResult(t.dir, &t.pending, &size, true); err != nil && !errors.Is(err, windows.ERROR_NOTIFY_ENUM_DIR) {
			return err
		}
		if size == 0 {
			w.record(".", fsnotify.Rename) // events were lost
		} else {
			t.report(t.buffer[:size], w)
		}
		if err := t.ask(); err != nil {
			return err
		}
	}
}

// report reads a chain of FILE_NOTIFY_INFORMATION.
func (t *treeWatch) report(events []byte, w *watcher) {
	for le := binary.LittleEndian; ; {
		next, action, name := le.Uint32(events), le.Uint32(events[4:]), make([]uint16, le.Uint32(events[8:])/2)
		for i := range name {
			name[i] = le.Uint16(events[12+2*i:])
		}
		op := fsnotify.Rename
		switch action {
		case windows.FILE_ACTION_MODIFIED:
			op = fsnotify.Write
		case windows.FILE_ACTION_REMOVED:
			op = fsnotify.Remove
		}
		w.recordBelow(filepath.ToSlash(t.longName(windows.UTF16ToString(name))), op)
		if next == 0 {
			return
		}
		events = events[next:]
	}
}

// longName undoes the short names, such as CODE-R~1, by which a program may have reached a file.
func (t *treeWatch) longName(name string) string {
	if !strings.Contains(name, "~") {
		return name
	}
	top, topErr := filepath.EvalSymlinks(t.path)
	long, err := filepath.EvalSymlinks(filepath.Join(t.path, name))
	if err == nil && topErr == nil && len(long) > len(top) && Within(long, top) {
		return long[len(top)+1:]
	}
	if dir := filepath.Dir(name); dir != "." { // it is gone
		return filepath.Join(t.longName(dir), filepath.Base(name))
	}
	return name
}

// recordBelow is record for a watch of the whole tree, which also tells of what no scan visits.
func (w *watcher) recordBelow(p string, op fsnotify.Op) {
	if op == fsnotify.Write && w.has(p) {
		return // what changed in a directory is told by itself
	}
	if dir := path.Dir(p); dir == "." || dir[0] != '.' && !slices.ContainsFunc(strings.Split(dir, "/"), Ignored) {
		w.record(p, op)
	}
}

// fail gives up on being told of changes.
func (w *watcher) fail(err error) {
	w.mu.Lock()
	w.err = err
	w.mu.Unlock()
	w.record(".", fsnotify.Write)
}
