package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func statOf(info fs.FileInfo) Stat {
	return Stat{Length: info.Size(), Mtime: info.ModTime().UnixNano()}
}

// identityOf is unknown: Windows gives a new folder the creation time of one just deleted.
func identityOf(*os.Root) Identity { return Identity{} }

// executable keeps the bit that the file arrived with, since Windows has none.
func executable(_ fs.FileInfo, known bool) bool { return known }

// lock takes a file in the folder, since Windows can't lock a directory.
func lock(root *os.Root) (io.Closer, error) {
	l := flock.New(filepath.Join(root.Name(), ".skillclaw.lock"))
	ok, err := l.TryLock()
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, Taken(anotherDaemon)
	}
	return l, nil
}

func syncOne(root *os.Root, name string) error {
	if info, err := root.Lstat(name); err != nil || info.IsDir() {
		return err // a directory can't be flushed
	}
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
