package merge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"skillclaw/syncd/merge"
)

// text makes a line of each character.
func text(letters string) []byte {
	return []byte(strings.Join(strings.Split(letters, ""), "\n") + "\n")
}

func TestText(t *testing.T) {
	const conflict = "!"
	for _, c := range []struct{ name, base, mine, theirs, want string }{
		{"far apart", "abcde", "Xbcde", "abcdY", "XbcdY"},
		{"adjacent lines", "abcd", "aXcd", "abYd", "aXYd"},
		{"the same change", "abc", "aXc", "aXcY", "aXcY"},
		{"an insertion before a change", "abc", "aXbc", "aYc", "aXYc"},
		{"an insertion after a change", "abc", "abXc", "aYc", "aYXc"},
		{"two deletions", "abcde", "bcde", "abcd", "bcd"},
		{"one line", "abc", "aXc", "aYc", conflict},
		{"two insertions at one place", "ab", "abX", "abY", conflict},
		{"a change against a deletion", "abc", "aXc", "ac", conflict},
		{"an insertion into a deletion", "abcd", "abXcd", "ad", conflict},
		{"binary", "abc", "\x00bc", "abY", conflict},
	} {
		for _, sides := range [][2]string{{c.mine, c.theirs}, {c.theirs, c.mine}} {
			got, ok := merge.Text(text(c.base), text(sides[0]), text(sides[1]))
			if ok != (c.want != conflict) || ok && string(got) != string(text(c.want)) {
				t.Errorf("%s: got %q, %t", c.name, got, ok)
			}
		}
	}
}

func TestTextJoinsNoLinesWhenTheFileLacksItsLastNewline(t *testing.T) {
	got, ok := merge.Text([]byte("a\nb"), []byte("a\nB"), []byte("a\nb\nc"))
	if !ok || string(got) != "a\nB\nc" {
		t.Errorf("got %q, %t", got, ok)
	}
}

// Markdown repeats its blank lines and fences, so a diff has many ways to align.
func TestAMergeHasEveryLineThatEitherSideWroteAndNoneThatEitherDeleted(t *testing.T) {
	merged := 0
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		var base []string
		for i := range r.IntN(20) {
			base = append(base, []string{"", "```", fmt.Sprint("base", i), fmt.Sprint("base", i)}[r.IntN(4)])
		}
		edit := func(who string) []string {
			lines := slices.Clone(base)
			for i := range 1 + r.IntN(3) {
				at := r.IntN(len(lines) + 1)
				lines = slices.Replace(lines, at, min(at+r.IntN(3), len(lines)), []string{fmt.Sprint(who, i), ""}[:r.IntN(3)]...)
			}
			return lines
		}
		mine, theirs := edit("mine"), edit("theirs")
		join := func(lines []string) []byte { return []byte(strings.Join(lines, "\n")) }
		got, ok := merge.Text(join(base), join(mine), join(theirs))
		if swapped, swappedOK := merge.Text(join(base), join(theirs), join(mine)); ok != swappedOK || string(got) != string(swapped) {
			t.Fatalf("seed %d: the result depends on the order of the sides", seed)
		}
		if !ok {
			continue
		}
		merged++
		result := "\n" + strings.ReplaceAll(string(got), "\n", "\n\n") + "\n"
		for _, line := range slices.Concat(base, mine, theirs) {
			want := 0
			if !slices.Contains(base, line) || slices.Contains(mine, line) && slices.Contains(theirs, line) {
				want = 1
			}
			if len(line) > 3 && strings.Count(result, "\n"+line+"\n") != want {
				t.Fatalf("seed %d: want %q %d times in %q", seed, line, want, got)
			}
		}
	}
	if merged < 1000 {
		t.Errorf("only %d cases merged", merged)
	}
}

func TestManyScatteredEditsStillMerge(t *testing.T) {
	var base, mine, theirs, want strings.Builder
	for i := range 2000 {
		line := fmt.Sprintf("line %d\n", i)
		a, b, both := line, line, line
		switch i % 10 {
		case 0:
			a, both = "mine "+line, "mine "+line
		case 5:
			b, both = "theirs "+line, "theirs "+line
		}
		base.WriteString(line)
		mine.WriteString(a)
		theirs.WriteString(b)
		want.WriteString(both)
	}
	if got, ok := merge.Text([]byte(base.String()), []byte(mine.String()), []byte(theirs.String())); !ok || string(got) != want.String() {
		t.Errorf("merged: %t", ok)
	}
}

func TestTheIndexFindsACopyAmongSkillsFromOneTemplate(t *testing.T) {
	doc := func(n int, name string) []byte {
		out := fmt.Appendf(nil, "---\nname: %s\ndescription: service %d\n---\n", name, n)
		for i := range 30 {
			out = fmt.Appendf(out, "step %d of the template\nstep %d for service %d\n", i, i, n)
		}
		return out
	}
	var index merge.Index[int]
	for n := range 1000 {
		index.Add(merge.NewOutline(doc(n, "old")).Sketch(), n)
	}
	renamed := merge.NewOutline(doc(777, "new"))
	if got := index.Candidates(renamed); len(got) == 0 || got[0] != 777 {
		t.Errorf("got %v", got)
	}
	if like := renamed.Compare(merge.NewOutline(doc(777, "old"))); like.OfLonger != 1 {
		t.Errorf("a rename is only %v alike", like)
	}
}
