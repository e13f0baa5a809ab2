package route

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillclaw/platform/agents/settings"
	"skillclaw/platform/durable"
)

// backups is the directory of copies of one agent's settings, named as the Python SkillClaw names them.
type backups string

func backupsOf(home, agent string) backups { return backups(filepath.Join(home, "backups", agent)) }

func splitName(path string) (stem, ext string) {
	ext = filepath.Ext(path)
	return strings.TrimSuffix(filepath.Base(path), ext), ext
}

// keep copies a file's content, and never replaces an earlier copy.
func (b backups) keep(path string, c content) error {
	if !c.Exists {
		return nil
	}
	stem, ext := splitName(path)
	name := stem + "." + time.Now().UTC().Format("20060102T150405.000000Z") + ext
	if err := os.MkdirAll(string(b), 0o700); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(string(b), name), []byte(c.Text), 0o600)
}

// before returns the newest copy of the main file that does not point at a
// proxy, or nil. Python's "latest" often does, since it is made at every change.
func (b backups) before(a *agent, at place, p Proxy) *settings.Document {
	stem, ext := splitName(at.Main.Path)
	entries, _ := os.ReadDir(string(b))
	for _, entry := range slices.Backward(entries) {
		if strings.HasPrefix(entry.Name(), stem+".") && strings.HasSuffix(entry.Name(), ext) {
			at.Main.Path = filepath.Join(string(b), entry.Name())
			if d := newDraft(at, p); !p.left(a.target(d)) && d.err == nil {
				return d.main().Document
			}
		}
	}
	return nil
}

// sweep takes out settings that point at a proxy although no journal has
// them, so that they are never taken for the user's own. It returns the files
// that it changed, and keeps a copy of each.
func (j *journals) sweep(a *agent, at place, p Proxy, offers bool) (files []string, err error) {
	b := backupsOf(j.home, a.name)
	d := newDraft(at, p)
	if a.unroute != nil && p.left(a.target(d)) {
		d.backup = b.before(a, at, p)
		a.unroute(d)
	}
	if a.unoffer != nil && offers {
		a.unoffer(d)
	}
	if d.err != nil {
		return nil, d.err
	}
	for _, e := range d.changed() {
		if e.Whole {
			e.After = content{}
		}
		if err := b.keep(e.Path, e.Before); err != nil {
			return files, err
		}
		if err := e.replace(e.Before, e.After); err != nil {
			return files, err
		}
		files = append(files, e.Path)
	}
	return files, nil
}

// adopt prepares an agent that no journal has for its first change.
func (j *journals) adopt(a *agent, at place, p Proxy) (err error) {
	if j.routed.entries[a.name] == nil && j.offered.entries[a.name] == nil {
		_, err = j.sweep(a, at, p, false)
	}
	return err
}

// readBackup returns the text of a backup that is fit to replace a file of the given format.
func readBackup(path string, format settings.Format) (string, error) {
	backup := source{path, format}
	c, err := backup.read()
	if err == nil && !c.Exists {
		err = fmt.Errorf("the backup %s does not exist", path)
	}
	if err == nil {
		_, err = backup.parse(c)
	}
	return c.Text, err
}
