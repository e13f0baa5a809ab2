//go:build linux && peer

package peer

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"skillclaw/evolve/tasks/suite"
	pyrules "skillclaw/evolve/tasks/suite/python"
	"skillclaw/test/rig"
)

// Two things that an agent may leave instead of a text.
const noFile, aFolder = "(no file)", "(a folder)"

// oddities are white space, things that only look like it, and broken UTF-8.
var oddities = []string{
	" ", "\t", "\n", "\r", "\r\n", "\v", "\f", "\x1c", "\x1f", "\u0085", "\u00a0", "\u1680", "\u2003", "\u2028", "\u202f", "\u3000",
	"\x00", "\x1b", "\u180e", "\u200b", "\u2060", "\ufeff", "\xff", "\xa0", "\xe2\x82", "\xed\xa0\x80", "\xf0\x9f\x98", "\xc0\xaf", "\xf4\x90\x80\x80",
}

// attempts returns the right deliverable, and wrong and odd ones.
func attempts(t *testing.T, g suite.Grader, seed uint64) []string {
	var right string
	switch g.Type {
	case "contains":
		right = "See " + *g.Needle + " now.\n"
	case "json_field":
		right = fmt.Sprintf("{\n\"entries\": %s}\n", g.Expected)
	default:
		rig.Check(t, json.Unmarshal(g.Expected, &right))
	}
	texts := []string{right, "", "\ufeff" + right, strings.ReplaceAll(right, "\n", "\r\n"), strings.ToUpper(right), right + right}
	r := rand.New(rand.NewPCG(seed, 0))
	for range 3 {
		i, odd := r.IntN(len(right)), oddities[r.IntN(len(oddities))]
		texts = append(texts, right[:i]+odd+right[i:], right[:i]+right[i+1:], strings.ReplaceAll(right, "\n", odd)+odd)
	}
	if g.Type == "code_stdout" {
		for i, text := range texts {
			texts[i] = printing(text) + fmt.Sprintf("; raise SystemExit(%d)", i%2)
		}
	}
	return append(texts, noFile, aFolder)
}

func printing(text string) string {
	return fmt.Sprintf("import os; os.write(1, bytes.fromhex('%x'))", text)
}

func edgeCases(add func(g suite.Grader, text string)) {
	textCases(add)
	valueCases(add)
	pathCases(add)
	randomValues(add)
	for _, script := range []string{
		noFile, aFolder, "", "not python", "print('é')", "\ufeffprint('é')\r\n", "print('é'); 1/0", "import sys; print('é', file=sys.stderr)",
		"import os; print('é', flush=True); os.kill(os.getpid(), 9)", "import sys; print('é' if sys.argv == ['solve.py'] else '')", printing("\xe9"),
	} {
		for _, want := range []string{"é", "", "\ufffd"} {
			add(suite.CodeStdout("", want), script)
		}
	}
}

func textCases(add func(suite.Grader, string)) {
	for _, odd := range oddities {
		for _, want := range []string{"a b", "a\nb", "a\r\nb", "a\ufffdb", "a\ufffd\ufffdb", "a\ufffd\ufffd\ufffdb", "a" + strings.ToValidUTF8(odd, "") + "b"} {
			add(suite.Exact("f", want), "a"+odd+"b")
			add(suite.Contains("./d//f", want), "a"+odd+"b")
		}
		add(suite.Exact("f", "a"), odd+"a"+odd)
		add(suite.Contains("f", "a\ufffd\ufffd"), "a"+odd)
		add(suite.JSONField("f", "1"), odd+"1")
		add(suite.JSONField("f", "a b"), `"a`+odd+`b"`)
	}
	for _, text := range []string{noFile, aFolder, ""} {
		add(suite.Exact("f", ""), text)
		add(suite.Contains("f", ""), text)
		add(suite.JSONField("f", ""), text)
	}
}

func valueCases(add func(suite.Grader, string)) {
	values := strings.Fields(`null true false 0 -0 0.0 -0.0 1 1.0 1e0 1e16 10000000000000000 1e-5 1e400 1e-400 [] {} [0] [null] {"a":1} {"a":2,"a":1}
		"" "0" "1" "1.0" "True" "true" "None" "nan" "inf" "1e+16" "[]" "[0]" "\ud800" "\udc00" "\ufffd"`)
	broken := append(strings.Fields(`NaN Infinity -Infinity -NaN nan 01 1. .5 +1 1e [0,] {"a":1,} {'a':1} "\x31" "\u+031" 1//c True`), "1 1")
	for _, want := range values {
		for _, text := range append(broken, values...) {
			add(suite.JSONField("f", json.RawMessage(want)), text)
		}
		for _, text := range []string{"", "0", "1", "1.0", "True", "None", "{'a': 1}", "[None]"} {
			add(suite.Grader{Type: "exact", File: "f", Expected: json.RawMessage(want)}, text)
		}
	}
	for _, digits := range []int{30, 4300, 4301} {
		number := "-" + strings.Repeat("7", digits)
		add(suite.JSONField("f", number), number)
	}
	add(suite.JSONField("f", "a", 0), `["a",`+strings.Repeat("[", 400)+strings.Repeat("]", 401))
	add(suite.JSONField("f", "a", 0), strings.Repeat("[", 100_000))
}

func pathCases(add func(suite.Grader, string)) {
	for _, path := range strings.Fields(`[] "" "a" "0" ["a"] ["0"] [""] [0] [-0] [1] [-1] [-2] [-3] [2] [true] [false] ["a",1] ["a",-1,0,0] [99999999999999999999] [-99999999999999999999]`) {
		for _, text := range []string{`"x"`, `["x","y"]`, `["y","x"]`, `"😀x"`, `"\ud800x"`, `{"a":"x","0":"x","":"x"}`, `{"a":["y","x"]}`, `{"a":"yx"}`, `7`, `null`} {
			add(suite.Grader{Type: "json_field", File: "f", Path: json.RawMessage(path), Expected: json.RawMessage(`"x"`)}, text)
		}
	}
}

// randomValues expects what we take str() to give, so the package passes only if that is right.
func randomValues(add func(suite.Grader, string)) {
	r := rand.New(rand.NewPCG(1, 0))
	pieces := strings.Fields(`a ' \" \\ \/ \n \t \b \u007f \u0085 \u00a0 \u00ad é 中 😀 \u0301 \u200b \u2028 \ue000 \uffff \ud83d \ude00 \udb40\udc01`)
	text := func() (s string) {
		for range r.IntN(4) {
			s += pieces[r.IntN(len(pieces))]
		}
		return `"` + s + `"`
	}
	var value func() string
	value = func() string {
		switch r.IntN(7) {
		case 0:
			return "[" + value() + ", " + value() + "]"
		case 1:
			return "{" + text() + ":" + value() + "," + text() + ":" + value() + "}"
		case 2:
			return strconv.FormatFloat(math.Float64frombits(r.Uint64()>>2), 'E', 20, 64)
		case 3:
			return fmt.Sprintf("%de%d", r.IntN(2000)-1000, r.IntN(30)-10)
		case 4:
			return strings.Fields("null true false NaN -Infinity -0 -0.0 [] {}")[r.IntN(9)]
		}
		return text()
	}
	for range 400 {
		doc := "[" + value() + "," + value() + "]"
		v, _ := pyrules.Loads(doc)
		add(suite.JSONField("f", pyrules.Str(v)), doc)
	}
}
