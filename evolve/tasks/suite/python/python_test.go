package python_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"skillclaw/evolve/tasks/suite/python"
)

func TestStrOfJSON(t *testing.T) {
	for text, want := range map[string]string{
		`[true, false, null]`:                  `[True, False, None]`,
		`[1.0, 1e2, 1.50, -0, -0.0]`:           `[1.0, 100.0, 1.5, 0, -0.0]`,
		`[1e15, 1e16, 0.0001, 0.00001]`:        `[1000000000000000.0, 1e+16, 0.0001, 1e-05]`,
		`[NaN, Infinity, -Infinity, 1e999]`:    `[nan, inf, -inf, inf]`,
		`123456789012345678901234567890`:       `123456789012345678901234567890`,
		` {"b": 1, "a": {}, "b": []} `:         `{'b': [], 'a': {}}`,
		`["it's", "\"it's\"", "a\\\n\/"]`:      `["it's", '"it\'s"', 'a\\\n/']`,
		`["é\u00a0\u200b\b", "\udb40\udc01"]`:  `['é\xa0\u200b\x08', '\U000e0001']`,
		`["\ud83d\ude00", "\ud83d", "\ude00"]`: `['😀', '\ud83d', '\ude00']`,
		`"it's\n"`:                             "it's\n",
	} {
		if v, err := python.Loads(text); err != nil || python.Str(v) != want {
			t.Errorf("%s gives %s, %v; want %s", text, python.Str(v), err, want)
		}
	}
}

func TestLoadsRefuses(t *testing.T) {
	for _, text := range []string{
		"", "\ufeff1", "[1,]", "[,1]", `{"a":1,}`, "{a:1}", `{"a" 1}`, "01", "1.", "+1", "-NaN", "nan", "1 2", "\u00a01",
		"\"a\tb\"", `"\x41"`, `"\u12"`, `"a`, `"\`, strings.Repeat("9", 4301), strings.Repeat("[", 1<<20),
	} {
		if _, err := python.Loads(text); err == nil {
			t.Errorf("%.20q was read", text)
		}
	}
	if _, err := python.Loads("[\n1,\n?]"); err == nil || !strings.HasPrefix(err.Error(), "line 3:") {
		t.Errorf("got %v, want an error on line 3", err)
	}
}

func TestDecodeReplacesEachBrokenSequenceOnce(t *testing.T) {
	got := python.Decode([]byte("\xef\xbb\xbfa\xe2\x82b\xff\xffc\r\nd\re"))
	if want := "\ufeffa\ufffdb\ufffd\ufffdc\nd\ne"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzLoads(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, "\ud83d\ude00\ud83d", null, true]}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := python.Loads(text)
		plain := len(text) < 500 && !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity")
		if plain && (err == nil) != json.Valid([]byte(text)) {
			t.Errorf("encoding/json disagrees with %v", err)
		}
		if !utf8.ValidString(python.Repr(v)) {
			t.Errorf("%q is not UTF-8", python.Repr(v))
		}
	})
}
