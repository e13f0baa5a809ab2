package folder_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"skillclaw/fs/folder"
	"skillclaw/fs/skill"
)

type blobs map[skill.Hash][]byte

func (b blobs) Blob(hash skill.Hash) ([]byte, error) {
	if data, ok := b[hash]; ok {
		return data, nil
	}
	return nil, skill.ErrNoBlob
}

// The workers of a large batch meet in the categories, which none of them finds made.
func TestALargeBatchSharesNewCategoriesAndFailsSkillBySkill(t *testing.T) {
	const skills, categories, broken = 400, 101, 123
	root := t.TempDir()
	f, err := folder.Open(root, folder.Options{Changed: func() {}})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	contents, updates := blobs{}, make([]folder.Update, skills)
	for i := range updates {
		dir := fmt.Sprintf("category-%d/skill-%d", i%categories, i)
		doc := skill.File{Path: skill.Entrypoint, Hash: skill.Sum([]byte(dir)), Size: int64(len(dir))}
		if updates[i] = (folder.Update{Dir: dir, To: skill.Tree{doc}}); i != broken {
			contents[doc.Hash] = []byte(dir)
		}
	}
	for i, written := range f.Apply(updates, contents) {
		dir := updates[i].Dir
		data, err := os.ReadFile(filepath.Join(root, dir, skill.Entrypoint))
		if i == broken {
			if written.Err == nil || err == nil {
				t.Errorf("%s has no content, and yet gave %v and %q", dir, written.Err, data)
			}
		} else if written.Err != nil || string(data) != dir || !written.Stamps.Tree().Equal(updates[i].To) {
			t.Errorf("%s: got %+v and %q, %v", dir, written, data, err)
		}
	}
}
