package daemon

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"skillclaw/platform/config"
	"skillclaw/syncd"
)

func TestTheDailyPassComesBackForFreshCopiesAndThenRests(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// Not TempDir, which insists: the lock and the log stay open until the process ends, and Windows can't delete them.
	home, err := os.MkdirTemp("", "home")
	check(err)
	defer os.RemoveAll(home)
	dir := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", t.TempDir())
	for _, name := range []string{"deploy", "deploy-copy"} {
		check(os.Mkdir(filepath.Join(dir, name), 0o755))
		check(os.WriteFile(filepath.Join(dir, name, "SKILL.md"), []byte("---\ndescription: Deploys.\n---\nShip it.\n"), 0o644))
	}
	cfg, err := config.Load(home)
	check(err)
	d, err := Open(Options{Home: home, Config: &cfg})
	check(err)
	defer func() { check(d.Close()) }()
	var ahead atomic.Int64
	s := d.setup.Load()
	d.stopEngine()
	s.options.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	check(d.startEngine(s))
	check(d.Mount(t.Context(), []Target{{Path: dir, Mode: "plain"}}))

	var done syncd.Revision
	pass := func(wantSkills int, wantRest bool) {
		t.Helper()
		done, err = d.foldSettled(t.Context(), done)
		check(err)
		list, err := d.engine.Load().List(t.Context(), false)
		if check(err); len(list) != wantSkills || (done != syncd.Revision{}) != wantRest {
			t.Fatalf("the library has %v, and the pass is done with %v", list, done)
		}
	}
	pass(2, false)
	ahead.Store(int64(foldEvery + time.Minute))
	pass(1, true)
	pass(1, true)
}
