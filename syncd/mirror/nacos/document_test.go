package nacos

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRestoreUndoesProtect(t *testing.T) {
	line := rapid.StringMatching(`(|  |\t|- |#skillclaw: |#skillclaw )(|name|version|"name"|"version"|description|unnamed|x)(|:| :)(| pdf| 0.0.1)(| #skillclaw)`)
	rapid.Check(t, func(t *rapid.T) {
		doc, sent := document{front: rapid.SliceOfN(line, 1, 6).Draw(t, "front")}, stamp{"0.0.1", "abc", "123", "def", noBase}
		if got, s := doc.protect("pdf", sent).restore(); !slices.Equal(got.front, doc.front) || s != sent {
			t.Fatalf("got %q, %v", got.front, s)
		}
	})
}
