package folder

import (
	"context"
	"time"

	"skillclaw/fs/skill"
)

// Shelf is what a mount shows beyond the real files: the skills that the folder does not list.
// Any goroutine may use it. Only the methods that take a context wait for anything but the disk.
type Shelf interface {
	skill.Blobs
	// At says what is at a directory's path, if no real entry is.
	At(dir string) (Shelved, bool)
	// Vacate ends an old name, because its path is wanted for something else.
	Vacate(dir string)

	// Status and Index are the texts of .skillclaw/status and .skillclaw/index.md.
	Status(ctx context.Context) ([]byte, error)
	Index(ctx context.Context) ([]byte, error)
	// Wiki returns the pages of .skillclaw/wiki, by their paths.
	Wiki() map[string]string
	// Names lists the skills that have a History.
	Names(ctx context.Context) ([]string, error)
	// History returns those versions of a skill that this machine has the files of, by number.
	History(ctx context.Context, name string) (map[int]Shelved, error)
}

// Shelved is a skill that is not in the folder, or with no Files a category that holds only such skills.
type Shelved struct {
	Files   skill.Tree
	Time    time.Time
	OldName bool // it was renamed or merged, and Files are its successor's
}
