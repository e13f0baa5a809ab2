package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"

	"skillclaw/platform/durable"
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

var reOpenFile = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReOpenFile")

func statOf(info fs.FileInfo) Stat {
	return Stat{Length: info.Size(), Mtime: info.ModTime().UnixNano()}
}

// identityOf is unknown: Windows gives a new folder the creation time of one just deleted.
func identityOf(*os.Root) Identity { return Identity{} }

// executable keeps the bit that the file arrived with, since Windows has none.
func executable(_ fs.FileInfo, known bool) bool { return known }

// nameless is never true: a file that has a writer is not replaced.
func nameless(fs.FileInfo) bool { return false }

// openRoot opens the directory a second time, as os.OpenRoot's own handle would keep it from being deleted.
func openRoot(path string) (*os.Root, error) {
	root, err := os.OpenRoot(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenRoot(".")
}

// lock takes a file in the folder, since Windows can't lock a directory.
func lock(root *os.Root) (io.Closer, error) {
	file, err := root.OpenFile(".skillclaw.lock", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	// A byte far past the end, so that whoever copies the folder can still read the file.
	err = windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY,
		0, 1, 0, &windows.Overlapped{OffsetHigh: 1})
	if err == nil {
		return file, nil
	}
	_ = file.Close()
	if durable.Busy(err) {
		return nil, Taken(anotherDaemon)
	}
	return nil, err
}

// HasWriter reports whether any process has the file open for writing: a handle that shares with no writer is then refused.
func HasWriter(file *os.File) bool { return refuses(file, windows.FILE_READ_DATA) }

// inUse reports whether the file has a writer, or a reader that won't let it be replaced.
func inUse(file *os.File) bool { return refuses(file, windows.DELETE) }

func refuses(file *os.File, access uintptr) bool {
	h, _, err := reOpenFile.Call(file.Fd(), access, shareAll&^windows.FILE_SHARE_WRITE, 0)
	if windows.Handle(h) == windows.InvalidHandle {
		return durable.Busy(err)
	}
	_ = windows.CloseHandle(windows.Handle(h))
	return false
}

// place renames to a name that must be free. A scanner may be reading what was just written.
func place(root *os.Root, from, to string) error {
	err := durable.Retry(func() error { return placeByCheck(root, from, to) })
	if info, statErr := root.Lstat(from); errors.Is(err, windows.ERROR_ACCESS_DENIED) && statErr == nil && info.IsDir() {
		return ErrChanged // which is how Windows says that a file in it is open
	}
	if err == nil && strings.EqualFold(from, to) {
		return finishRespelling(root, from, to)
	}
	return err
}

// finishRespelling goes by a third name where a rename that changes only letter case has done nothing, as under Wine.
func finishRespelling(root *os.Root, from, to string) error {
	if names, err := readNames(root, path.Dir(to)); err != nil || slices.Contains(names, path.Base(to)) {
		return err
	}
	between := to + "-renamed" // in plain sight, so that a crash hides nothing
	if err := place(root, from, between); err != nil {
		return err
	}
	return place(root, between, to)
}

func swap(root *os.Root, temp, name string, expected func(string) bool) error {
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() && info.Mode()&0o200 == 0 {
		_ = root.Chmod(name, 0o666)         // a read-only file can't be replaced
		defer root.Chmod(name, info.Mode()) //nolint:errcheck // it is only a hint to editors
	}
	return durable.Retry(func() error { return swapByCheck(root, temp, name, expected) })
}

func syncOne(root *os.Root, name string) error {
	return durable.Retry(func() error {
		info, err := root.Lstat(name)
		if err != nil || info.IsDir() {
			return err // a directory can't be flushed
		}
		if info.Mode()&0o200 == 0 {
			_ = root.Chmod(name, 0o666)         // nor can a read-only file
			defer root.Chmod(name, info.Mode()) //nolint:errcheck // it is only a hint to editors
		}
		file, err := root.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}
