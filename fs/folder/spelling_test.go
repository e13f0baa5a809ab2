package folder_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"skillclaw/fs/folder"
	"skillclaw/platform/agents"
)

// A mount notes a change by the path that its caller spelled.
func TestFindGoesByTheSpellingOnDisk(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"deploy", "synced", "node_modules"} {
		if err := os.Mkdir(filepath.Join(root, dir), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(filepath.Join(root, "DEPLOY")); err != nil {
		t.Skip("this file system tells letter cases apart")
	}
	f, err := folder.Open(root, folder.Options{Agent: agents.Agent{State: []string{"synced"}}, Changed: func() {}})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for noted, want := range map[string][]string{"DEPLOY/x": {"deploy"}, "SYNCED/x": nil, "Node_Modules/x": nil} {
		if got, err := f.Find(noted); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s is in %q, %v; want %q", noted, got, err, want)
		}
	}
}
