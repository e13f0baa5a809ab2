package dashboard

import (
	"fmt"
	"testing"
)

func TestLinesThatLookLikeHeadersStayLines(t *testing.T) {
	diff := diffOf("a\n-- gone\n\nend", "a\n++ come\n@@ too\n\nend") + "x.sh: executable true, was false\n" + diffOf("", "only\n")
	want := "[[{file 0 0 SKILL.md} {file 0 0 SKILL.md}] [{same 1 1 a} {same 1 1 a}] [{old 2 0 -- gone} {new 0 2 ++ come}] [{ 0 0 } {new 0 3 @@ too}] [{same 3 4 } {same 3 4 }] [{same 4 5 end} {same 4 5 end}]" +
		" [{note 0 0 x.sh: executable true, was false} {note 0 0 x.sh: executable true, was false}] [{file 0 0 SKILL.md} {file 0 0 SKILL.md}] [{ 0 0 } {new 0 1 only}]]"
	if got := fmt.Sprint(sideBySide(diff, false)); got != want {
		t.Errorf("got %s\nfrom %s", got, diff)
	}
}
