package dashboard

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Templates also look up states and stages, by names that come from elsewhere.
const lookedUp = `shared unsent held conflict personal retired private pinned evolved group fuse plain published rejected outdated undone success partial failure unknown
	improve_skill optimize_description create_skill merge repair_skill resolve_conflict structure safety grounding memory verifier comparison suite Index Log Proposals`

func TestEveryPhraseHasItsTranslationAndNoOtherHas(t *testing.T) {
	const quoted = `("(?:[^"\\]|\\.)*")`
	phrases := map[string]bool{"fault: skill": true, "fault: gap": true, "fault: agent": true, "fault: environment": true}
	for name := range strings.FieldsSeq(lookedUp) {
		phrases[name] = true
	}
	for glob, pattern := range map[string]string{
		"templates/*.html": `(?:[{(]t |[{(]n \S+ )` + quoted,
		"*.go":             `(?:\.say\(|Excuse = |problem\{http\.\w+, |d\.action\("\w+", |"(?:approve|reject)": |n\.Failed = )("[A-Z%j](?:[^"\\]|\\.)*")`,
	} {
		names, _ := fs.Glob(os.DirFS("."), glob)
		for _, name := range names {
			text, _ := os.ReadFile(name)
			for _, m := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
				phrase, _ := strconv.Unquote(string(m[1]))
				phrases[phrase] = true
			}
		}
	}
	zh, verb := vocabulary("zh"), regexp.MustCompile(`%(?:\[\d\])?[sd]`)
	for _, phrase := range slices.Sorted(maps.Keys(phrases)) {
		if zh[phrase] == "" || len(verb.FindAllString(phrase, -1)) != len(verb.FindAllString(zh[phrase], -1)) {
			t.Errorf("%q: %q", phrase, zh[phrase])
		}
	}
	for phrase := range zh {
		if !phrases[phrase] {
			t.Errorf("nothing says %q", phrase)
		}
	}
}
