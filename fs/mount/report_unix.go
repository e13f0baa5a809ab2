//go:build linux || darwin

package mount

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

const (
	reportDir  = ".skillclaw"
	historyDir = "history"
	wikiDir    = "wiki"
	indexFile  = "index.md"
	statusFile = "status"

	// reportTimeout bounds the wait for the engine, which may in turn be waiting for the kernel.
	reportTimeout = 10 * time.Second
)

var started = time.Now()

// report returns what is at a path in .skillclaw. It asks the engine, so no lock may be held.
func report(shelf folder.Shelf, names []string) (view, error) {
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	switch {
	case len(names) == 0:
		entries := []dirEntry{{historyDir, unix.S_IFDIR}, {indexFile, unix.S_IFREG}, {statusFile, unix.S_IFREG}}
		if len(shelf.Wiki()) > 0 {
			entries = append(entries, dirEntry{wikiDir, unix.S_IFDIR})
		}
		return directory(entries, started), nil
	case names[0] == wikiDir:
		return page(shelf.Wiki(), path.Join(names[1:]...))
	case names[0] == statusFile:
		return textFile(ctx, statusFile, shelf.Status)
	case names[0] == indexFile:
		return textFile(ctx, indexFile, shelf.Index)
	case names[0] != historyDir:
		return view{}, unix.ENOENT
	case len(names) == 1:
		// Its entries are too many to fetch for every path that leads through it, so it is always new.
		return view{time: time.Now()}, nil
	}
	return history(ctx, shelf, folder.Compose(names[1]), names[2:])
}

func textFile(ctx context.Context, name string, read func(context.Context) ([]byte, error)) (view, error) {
	text, err := read(ctx)
	if err != nil {
		return view{}, unanswered(err)
	}
	return view{file: skill.File{Path: name, Hash: skill.Sum(text), Size: int64(len(text))}, text: text, time: time.Now()}, nil
}

// page returns what is at a path among some texts.
func page(pages map[string]string, p string) (view, error) {
	if text, ok := pages[p]; ok {
		return textFile(context.Background(), path.Base(p), func(context.Context) ([]byte, error) { return []byte(text), nil })
	}
	var files []skill.File
	for name := range pages {
		files = append(files, skill.File{Path: name})
	}
	return within(folder.Shelved{Files: skill.NewTree(files), Time: started}, p, nil)
}

// historyEntries lists .skillclaw/history. As for report, no lock may be held.
func historyEntries(shelf folder.Shelf) ([]dirEntry, error) {
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	names, err := shelf.Names(ctx)
	if err != nil {
		return nil, unanswered(err)
	}
	entries := make([]dirEntry, len(names))
	for i, name := range slices.Sorted(slices.Values(names)) {
		entries[i] = dirEntry{name, unix.S_IFDIR}
	}
	return entries, nil
}

// history returns what is at a path in the directory of a skill's versions.
func history(ctx context.Context, shelf folder.Shelf, name string, names []string) (view, error) {
	versions, err := shelf.History(ctx, name)
	if err != nil {
		return view{}, unanswered(err)
	}
	var entries []dirEntry
	var latest time.Time
	for _, number := range slices.Sorted(maps.Keys(versions)) {
		dir := "v" + strconv.Itoa(number)
		if len(names) > 0 && names[0] == dir {
			v, err := within(versions[number], path.Join(names[1:]...), nil)
			v.skill = name
			return v, err
		}
		entries, latest = append(entries, dirEntry{dir, unix.S_IFDIR}), versions[number].Time
	}
	if len(names) > 0 || len(entries) == 0 {
		return view{}, unix.ENOENT
	}
	return directory(entries, latest), nil
}

// unanswered turns the engine's error into an errno that can't be taken for absence.
func unanswered(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return unix.ETIMEDOUT
	}
	return unix.EIO
}
