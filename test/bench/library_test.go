//go:build bench && linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"skillclaw/test/rig"
)

const (
	skillSize     = 4 << 10
	referenceSize = 2 << 10
)

var (
	verbs = strings.Fields(`audit backfill build check clean compare configure deploy document export inspect
		list load measure merge migrate monitor parse patch profile publish query rebuild release rename
		restore retry review rotate scale schedule summarize tag test trace upgrade validate verify`)
	nouns = strings.Fields(`alert archive backup branch bucket budget cache certificate changelog cluster column
		container contract dashboard database dataset dependency diagram endpoint fixture gateway image incident
		index invoice job ledger log manifest metric model module network notebook package partition pipeline
		policy queue record region replica report repository route schema service snapshot table template
		ticket topic volume webhook worker workflow`)
	adjectives = strings.Fields(`active broken current daily default empty expired failing idle large latest local
		missing nightly oldest pending primary public remote shared slow stale staging unused upstream weekly`)
	links = strings.Fields(`and before then after unless until when while`)
)

// writeLibrary puts n distinct skills in dir, the same ones every time.
func writeLibrary(dir rig.Dir, n int) {
	for i := range n {
		for path, text := range skillFiles(i) {
			dir.Write(skillName(i)+"/"+path, text)
		}
	}
}

// skillFiles returns a skill's texts by path. Every third has a reference file.
func skillFiles(i int) map[string]string {
	w, name := newWriter(i), skillName(i)
	header := fmt.Sprintf("---\nname: %s\ndescription: %s Use when asked to %s.\n---\n\n# %s\n", name, w.sentence(), w.clause(), name)
	files := map[string]string{"SKILL.md": w.document(header, skillSize)}
	if i%3 == 0 {
		files["references/notes.md"] = w.document("# Notes on "+name+"\n", referenceSize)
	}
	return files
}

func skillName(i int) string {
	return fmt.Sprintf("%s-%s-%d", verbs[i%len(verbs)], nouns[i/len(verbs)%len(nouns)], i)
}

// A writer makes up Markdown with the usual parts of a skill: prose, steps and commands.
type writer struct{ random *rand.Rand }

func newWriter(seed int) writer { return writer{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (w writer) pick(words []string) string { return words[w.random.IntN(len(words))] }

func (w writer) clause() string {
	return fmt.Sprintf("%s the %s %s %s", w.pick(verbs), w.pick(adjectives), w.pick(nouns), w.pick(nouns))
}

func (w writer) sentence() string {
	first := w.clause()
	return fmt.Sprintf("%s%s %s you %s.", strings.ToUpper(first[:1]), first[1:], w.pick(links), w.clause())
}

func (w writer) document(header string, size int) string {
	var text strings.Builder
	text.WriteString(header)
	for text.Len() < size {
		fmt.Fprintf(&text, "\n## How to %s\n\n%s %s\n\n", w.clause(), w.sentence(), w.sentence())
		for step := range 2 + w.random.IntN(3) {
			fmt.Fprintf(&text, "%d. %s\n", step+1, w.sentence())
		}
		fmt.Fprintf(&text, "\n```sh\n%sctl %s --%s=%d https://example.com/%s\n```\n",
			w.pick(nouns), w.pick(verbs), w.pick(nouns), w.random.IntN(1000), w.pick(nouns))
	}
	return text.String()
}
