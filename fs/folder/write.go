package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/platform/durable"
)

// Update asks for a skill's directory to hold another version.
type Update struct {
	Dir  string
	From Stamps     // what the last scan found; only these files are replaced or removed
	To   skill.Tree // nil removes the skill
}

// Written is the result of an Update. After an error some files may have been written.
type Written struct {
	Stamps   Stamps
	Identity Identity
	Err      error
}

// job is an update in progress.
type job struct {
	Update
	Written
	root    *os.Root
	changed []string          // in the order of writing
	temps   map[string]string // by path
}

// Apply makes the updates, durably. All new content is written and synced
// first, then each file takes its place by rename, a skill's SKILL.md last.
// Several goroutines read blobs meanwhile.
func (f *Folder) Apply(updates []Update, blobs skill.Blobs) []Written {
	jobs := make([]*job, len(updates))
	for i, u := range updates {
		jobs[i] = &job{Update: u, temps: map[string]string{}}
		defer jobs[i].close()
	}
	inParallel(jobs, func(j *job) { j.Err = f.stage(j, blobs) })
	var temps, dirs, touched []string
	for _, j := range jobs {
		for _, temp := range j.temps {
			temps = append(temps, path.Join(j.Dir, temp))
		}
	}
	stageErr := f.sync(temps)
	var staged []*job
	for _, j := range jobs {
		if j.Err = errors.Join(j.Err, stageErr); j.Err == nil {
			staged = append(staged, j)
		}
	}
	inParallel(staged, func(j *job) {
		j.Stamps, j.Err = f.install(j)
		j.Identity = identityOf(j.root)
	})
	for _, j := range staged {
		dirs, touched = append(dirs, path.Dir(j.Dir), j.Dir), append(touched, path.Dir(j.Dir))
		for _, name := range j.changed {
			name = j.From.nameOf(name)
			dirs = append(dirs, path.Dir(path.Join(j.Dir, name)))
			if j.From != nil {
				touched = append(touched, path.Join(j.Dir, name), j.Dir)
			}
		}
	}
	syncErr := f.sync(unique(dirs))
	if len(touched) > 0 {
		f.wake(touched)
	}
	results := make([]Written, len(jobs))
	for i, j := range jobs {
		if j.Err = errors.Join(j.Err, syncErr); durable.Busy(j.Err) {
			j.Err = ErrChanged
		}
		results[i] = j.Written
	}
	return results
}

// inParallel shares out a large batch, whose time goes to system calls. A small one is done in order.
func inParallel(jobs []*job, do func(*job)) {
	const leastShare, mostWorkers = 32, 4
	work := func(share []*job) {
		for _, j := range share {
			do(j)
		}
	}
	var workers sync.WaitGroup
	for size := max(leastShare, len(jobs)/mostWorkers+1); len(jobs) > size; jobs = jobs[size:] {
		share := jobs[:size]
		workers.Go(func() { work(share) })
	}
	work(jobs)
	workers.Wait()
}

func unique(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (j *job) close() {
	if j.root == nil {
		return
	}
	for _, temp := range j.temps {
		_ = j.root.Remove(temp)
	}
	_ = j.root.Close()
}

func (f *Folder) stage(j *job, blobs skill.Blobs) (err error) {
	dir, err := f.locate(j.Dir)
	if err != nil {
		return err
	}
	j.Dir = dir
	// Removals make room for files and folders of the same name.
	j.changed = skill.Changed(j.From.Tree(), j.To)
	rank := func(name string) int {
		switch {
		case name == skill.Entrypoint:
			return 2
		case j.To.Get(name).Exists():
			return 1
		}
		return 0
	}
	slices.SortStableFunc(j.changed, func(a, b string) int { return rank(a) - rank(b) })

	if len(j.From) == 0 { // any other must not be made again if its user has just moved or deleted it
		if err := f.makeDirs(j.Dir); err != nil {
			return err
		}
	}
	if j.root, err = f.root.OpenRoot(j.Dir); missing(err) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	if err := f.untouched(j, j.changed...); err != nil {
		return err
	}
	for _, name := range j.changed {
		if file := j.To.Get(name); file.Exists() {
			if err := f.stageFile(j, file, blobs); err != nil {
				return &skill.FileError{Path: name, Err: err}
			}
		}
	}
	return nil
}

func (f *Folder) stageFile(j *job, file skill.File, blobs skill.Blobs) error {
	data, err := blobs.Blob(file.Hash)
	if err != nil {
		return err
	}
	perm := fs.FileMode(0o666)
	if file.Exec {
		perm = 0o777
	}
	temp := tempPrefix + strconv.Itoa(os.Getpid()) + "-" + strconv.FormatInt(f.staged.Add(1), 10)
	out, err := j.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, perm)
	if err != nil {
		return err
	}
	j.temps[file.Path] = temp
	if old := j.From.get(file.Path); old.Exists() {
		// Whoever could read the old file may read the new one, and nobody else.
		if info, err := j.root.Lstat(old.name()); err == nil && info.Mode().IsRegular() {
			kept := info.Mode().Perm() &^ 0o111
			_ = out.Chmod(kept | kept&0o444>>2&perm)
		}
	}
	_, err = out.Write(data)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	// A little in the past, so that even an edit within the same tick of the clock changes the stat.
	return durable.Retry(func() error { return j.root.Chtimes(temp, time.Time{}, time.Now().Add(-20*time.Millisecond)) })
}

// untouched returns ErrChanged unless the files are as the scan found them, and nobody is writing to them.
func (f *Folder) untouched(j *job, names ...string) error {
	var paths []string
	for _, name := range names {
		if old := j.From.get(name); old.Exists() {
			if !matches(j.root, old.name(), old.Stat) {
				return ErrChanged
			}
			paths = append(paths, path.Join(j.Dir, old.name()))
		}
	}
	open, err := f.writers(paths)
	if len(open) > 0 {
		return ErrChanged
	}
	return err
}

// matches reports whether a file has the stat, its ctime aside if that is zero, and is not in use.
func matches(root *os.Root, name string, want Stat) bool {
	info, err := root.Lstat(name)
	if err != nil {
		return false
	}
	got := statOf(info)
	if want.Ctime == 0 {
		got.Ctime = 0
	}
	if got != want || !info.Mode().IsRegular() {
		return got == want
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return !inUse(file)
}

func (f *Folder) install(j *job) (Stamps, error) {
	stamps := slices.DeleteFunc(slices.Clone(j.From), func(s Stamp) bool { return j.To.Get(s.Path) != s.File })
	for _, name := range j.changed {
		err := f.untouched(j, name) // the sync took time, so look again
		file := j.To.Get(name)
		var stamp Stamp
		switch {
		case err != nil:
		case file.Exists():
			stamp, err = f.put(j, file)
			stamps = append(stamps, stamp)
		default:
			err = f.remove(j, j.From.get(name))
		}
		if err != nil {
			return nil, &skill.FileError{Path: name, Err: err}
		}
	}
	stamps.sort()
	return stamps, nil
}

func (f *Folder) put(j *job, file skill.File) (Stamp, error) {
	temp, old, name := j.temps[file.Path], j.From.get(file.Path), j.From.nameOf(file.Path)
	stamp := Stamp{File: file}
	if name != file.Path {
		stamp.Saved = name
	}
	var staged fs.FileInfo
	err := durable.Retry(func() (err error) { staged, err = j.root.Lstat(temp); return err })
	if err != nil {
		return Stamp{}, err
	}
	if dir := path.Dir(name); dir != "." {
		if _, err := f.root.Lstat(j.Dir); err != nil {
			return Stamp{}, ErrChanged
		}
		if err := f.makeDirs(path.Join(j.Dir, dir)); err != nil {
			return Stamp{}, err
		}
		if err := respell(j.root, dir); err != nil {
			return Stamp{}, err
		}
	}
	if old.Exists() && old.name() != name {
		if err := f.replace(path.Join(j.Dir, old.Saved), func() error { return j.root.Rename(old.Saved, name) }); err != nil {
			return Stamp{}, err
		}
	}
	old.Ctime = 0 // a rename changes it
	if old.Exists() {
		err = f.displace(j, name, old, statOf(staged), func() error {
			return swap(j.root, temp, name, func(name string) bool { return matches(j.root, name, old.Stat) })
		})
	} else {
		err = f.replace(path.Join(j.Dir, name), func() error { return place(j.root, temp, name) })
	}
	if errors.Is(err, fs.ErrExist) {
		return f.adopt(j, stamp)
	}
	if err != nil {
		return Stamp{}, err
	}
	delete(j.temps, file.Path)
	stamp.Stat = statOf(staged)
	if info, err := j.root.Lstat(name); err == nil {
		stamp.Ctime = statOf(info).Ctime
	}
	return stamp, nil
}

// adopt accepts a file that is already there if it is the one wanted, as after a crash.
func (f *Folder) adopt(j *job, file Stamp) (Stamp, error) {
	info, err := j.root.Lstat(file.name())
	if err == nil && info.Mode().IsRegular() && info.Size() == file.Size && executable(info, file.Exec) == file.Exec {
		if data, err := j.root.ReadFile(file.name()); err == nil && skill.Sum(data) == file.Hash {
			file.Stat = statOf(info)
			return file, nil
		}
	}
	return Stamp{}, errors.New("something that is not in the library has this name; move it away")
}

func (f *Folder) remove(j *job, old Stamp) error {
	err := f.displace(j, old.name(), old, Stat{}, func() error {
		if !matches(j.root, old.name(), old.Stat) { // under the mount's lock, so that no save can follow
			return ErrChanged
		}
		return j.root.Remove(old.name())
	})
	if err != nil {
		return err
	}
	f.prune(path.Dir(path.Join(j.Dir, old.name())))
	return nil
}

// prune removes dir and its parents while they are empty.
func (f *Folder) prune(dir string) {
	for dir != "." && f.replace(dir, func() error { return f.root.Remove(dir) }) == nil {
		dir = path.Dir(dir)
	}
}

// makeDirs makes a directory and its parents, and refuses to pass through a link.
func (f *Folder) makeDirs(dir string) error {
	if dir == "." {
		return nil
	}
	if err := f.makeDirs(path.Dir(dir)); err != nil {
		return err
	}
	info, err := f.root.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.replace(dir, func() error { return f.root.Mkdir(dir, 0o777) }); !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err = f.root.Lstat(dir) // another job has just made the category
	}
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder; move it away", dir)
	}
	return err
}

// Move renames a skill's directory, with all that is in it. The new place must be Vacant.
func (f *Folder) Move(from, to string) error {
	from, err := f.locate(from)
	if err != nil {
		return err
	}
	if onDisk, err := f.locate(to); err == nil {
		to = onDisk
	} else if skill.Fold(from) == skill.Fold(to) {
		to = path.Join(path.Dir(from), path.Base(to))
	} else {
		return err
	}
	if err := f.makeDirs(path.Dir(to)); err != nil {
		return err
	}
	rename := func() error { return place(f.root, from, to) }
	if f.overlay != nil {
		err = f.overlay.Move(from, to, rename)
	} else {
		err = rename()
	}
	if durable.Busy(err) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	clear(f.spellings.listed)
	f.watcher.forget(from)
	if f.replaced != nil {
		f.replaced.moved(from, to)
	}
	f.prune(path.Dir(from))
	parents := []string{path.Dir(from), path.Dir(to)}
	f.wake(parents)
	return f.sync(parents)
}

func (f *Folder) replace(p string, change func() error) error {
	if f.overlay == nil {
		return change()
	}
	return f.overlay.Replace(p, change)
}

// wake makes running agents look again. Some watch only the root, and some poll its mtime.
func (f *Folder) wake(paths []string) {
	if f.overlay != nil {
		f.overlay.Wake(unique(append(paths, ".")))
		return
	}
	_ = os.Chtimes(f.path, time.Time{}, time.Now())
}

// sync makes files and directories durable, skipping those that are gone.
func (f *Folder) sync(paths []string) error {
	if len(paths) > 32 {
		if err := syncAll(f.dir); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	for _, p := range paths {
		if err := unlessMissing(f.top.sync(p)); err != nil {
			return err
		}
	}
	return nil
}

// swapByCheck is swap where the system can't exchange two names. A mount lets no save in between the two steps.
func swapByCheck(root *os.Root, temp, name string, expected func(name string) bool) error {
	if !expected(name) {
		return ErrChanged
	}
	return root.Rename(temp, name)
}

// placeByCheck is place where the system can't refuse to overwrite in the same step.
func placeByCheck(root *os.Root, from, to string) error {
	if there, err := root.Lstat(to); err == nil {
		// In a change of letter case, both names lead to the one file.
		if moving, err := root.Lstat(from); err != nil || skill.Fold(from) != skill.Fold(to) || !os.SameFile(moving, there) {
			return fs.ErrExist
		}
	}
	return root.Rename(from, to)
}
