package settings

import (
	"strings"
	"testing"
)

// Each case sets one key, and then takes the change back.
var edits = []struct {
	name   string
	format Format
	before string
	key    string
	value  any
	after  string
}{
	{"a new key follows the last", JSON, "{\n    \"a\": 1\n}\n", "b/c", "x", "{\n    \"a\": 1,\n    \"b\": {\n        \"c\": \"x\"\n    }\n}\n"},
	{"one line stays one", JSON, `{"a":1.50}`, "b", true, `{"a":1.50, "b": true}`},
	{"an empty object", JSON, "{}\n", "b", "<&>", "{\n  \"b\": \"<&>\"\n}\n"},
	{"the last of two names counts", JSON, `{"a":1,"a":2}`, "a", 3, `{"a":1,"a":3}`},
	{"an item of a list", JSON, "{\"l\": [\n  {\"n\": \"a\"}\n]}", "l/[n=b]", Table{"n": "b"}, "{\"l\": [\n  {\"n\": \"a\"},\n  {\n    \"n\": \"b\"\n  }\n]}"},
	{"a comment stays with its key", JSONC, "{\n  \"a\": 1 // one\n}\n", "b", 2, "{\n  \"a\": 1, // one\n  \"b\": 2\n}\n"},
	{"trailing commas", JSONC, "// top\n{\n  \"a\": 1,\n}\n", "b", 2, "// top\n{\n  \"a\": 1,\n  \"b\": 2,\n}\n"},
	{"only a comment inside", JSONC, "{\n  // none\n}\n", "b", 2, "{\n  // none\n  \"b\": 2\n}\n"},
	{"bare names and single quotes", JSON5, "{\n  a: {b: 'it\\'s \"x\"', n: 0x1F, f: +.5},\n}\n", "a/c", 1, "{\n  a: {b: 'it\\'s \"x\"', n: 0x1F, f: +.5, \"c\": 1},\n}\n"},

	{"a value keeps its quotes and comment", YAML, "a:\n    b: 'x'   # why\n\nc: 1\n", "a/b", "y", "a:\n    b: 'y'   # why\n\nc: 1\n"},
	{"a new key goes before the next comment", YAML, "a:\n    l:\n    - 1\n\n# c\nc: 1\n", "a/b", "on", "a:\n    l:\n    - 1\n    b: \"on\"\n\n# c\nc: 1\n"},
	{"a string becomes a mapping", YAML, "a: x # why\nc: 1\n", "a/b", "y", "a: # why\n  b: \"y\"\nc: 1\n"},
	{"an empty value", YAML, "a:\nc: 1\n", "a/b", 1, "a:\n  b: 1\nc: 1\n"},
	{"empty braces", YAML, "a: {}  # none\nc: 1\n", "a/b", 1, "a:  # none\n  b: 1\nc: 1\n"},
	{"braces keep their order", YAML, "a: {z: 1, m: 2} # why\n", "a/b", 3, "a: {z: 1, m: 2, b: 3} # why\n"},
	{"after a block of text", YAML, "---\na: |\n  x\n  # y\n", "b", 1, "---\na: |\n  x\n  # y\nb: 1\n"},
	{"only comments", YAML, "# none\n", "a/b", 1, "# none\na:\n  b: 1\n"},

	{"a top key goes before the tables", TOML, "a = 1\n\n[t]\nb = 2\n", "c", "x", "a = 1\nc = \"x\"\n\n[t]\nb = 2\n"},
	{"only tables", TOML, "#:schema s\n[t]\nb = 2\n", "b", 1, "#:schema s\nb = 1\n[t]\nb = 2\n"},
	{"a value keeps its comment", TOML, "a   =  \"x\" # why\ns = '''\na = 1\n'''\n", "a", "y", "a   =  \"y\" # why\ns = '''\na = 1\n'''\n"},
	{"a new table", TOML, "[p.a]\nb = 2\n", "p/x y", Table{"u": "v"}, "[p.a]\nb = 2\n\n[p.\"x y\"]\nu = \"v\"\n"},
	{"dotted keys", TOML, "p.a.b = [\n  1,\n]\n[t]\n", "p/a/c", 1, "p.a.b = [\n  1,\n]\np.a.c = 1\n[t]\n"},
	{"an inline table", TOML, "p = { a = 1 } # why\n", "p/b", 2, "p = { a = 1, b = 2 } # why\n"},

	{"export, quotes and a comment", Env, "# top\nexport A=\"x y\" # why\nB=\n", "A", "z", "# top\nexport A=\"z\" # why\nB=\n"},
	{"a reference", Env, "A=${B}\n", "A", "z", "A=z\n"},
	{"a name inside a value", Env, "K=\"a\nA=1\"\n", "A", "p$w", "K=\"a\nA=1\"\nA='p$w'\n"},
}

func TestAnEditChangesOneKeyAndCanBeTakenBack(t *testing.T) {
	saved := map[string]func(string) string{
		"plain":   func(text string) string { return text },
		"windows": func(text string) string { return bom + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, c := range edits {
		for how, save := range saved {
			t.Run(string(c.format)+"/"+c.name+"/"+how, func(t *testing.T) {
				doc, err := Parse("f", c.format, save(c.before))
				if err != nil {
					t.Fatal(err)
				}
				key := Key(strings.Split(c.key, "/"))
				reach := doc.Reach(key)
				old, had := doc.Get(reach...)
				if err := doc.Set(key, c.value); err != nil || doc.Text() != save(c.after) {
					t.Fatalf("got %q, %v\nwant %q", doc.Text(), err, save(c.after))
				}
				if had {
					err = doc.Set(reach, old)
				} else {
					err = doc.Delete(reach)
				}
				if err != nil || doc.Text() != save(c.before) {
					t.Errorf("taken back: %q, %v\nwant %q", doc.Text(), err, save(c.before))
				}
			})
		}
	}
}

func TestAFileThatDoesNotParseIsNamedWithItsLine(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{JSON, "{\n\"a\": 1\n\"b\": 2}", "f:3:"},
		{JSON, "{\n// no\n\"a\": 1}", "f:2:"},
		{JSON, "\n[]", "f:2:"},
		{JSONC, "{\n\na: 1}", "f:3:"},
		{JSON5, "{\na: 'x\n}", "f:2:"},
		{JSON5, "{\na: 1,\n", "f:3:"},
		{YAML, "a: 1\nb: c: d\n", "f:2:"},
		{YAML, "a: 1\na: 2\n", "f:2:"},
		{YAML, "a: 1\n---\nb: 1\n", "f:2:"},
		{YAML, "- a\n", "f:1:"},
		{TOML, "a = 1\nb = \n", "f:2:"},
		{TOML, "a = 1\na = 2\n", "f:2:"},
		{Env, "A=1\nB=\"open\n", "f:2:"},
		{Env, "A=1\nB=\xff\n", "f:2:"},
	} {
		if _, err := Parse("f", c.format, c.text); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s %q: got %v, want %s", c.format, c.text, err, c.want)
		}
	}
}

func TestAnEditThatWouldReachOtherKeysIsRefused(t *testing.T) {
	const text = "model: &m\n  name: a\nother: *m\n"
	doc, err := Parse("f", YAML, text)
	if err != nil {
		t.Fatal(err)
	}
	if err := doc.Set(Key{"model", "name"}, "b"); err == nil || doc.Text() != text {
		t.Errorf("got %q, %v", doc.Text(), err)
	}
}

// Whatever parses, an edit either fails and changes nothing, or reads back.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(string(c.format), c.before, c.key)
	}
	f.Fuzz(func(t *testing.T, format, text, path string) {
		doc, err := Parse("f", Format(format), text)
		if err != nil {
			return
		}
		key := Key(strings.Split(path, "/"))
		if err := doc.Set(key, "v"); err != nil {
			if doc.Text() != text {
				t.Fatalf("a failed edit left %q", doc.Text())
			}
			return
		}
		again, err := Parse("f", Format(format), doc.Text())
		if err != nil || again.String(key...) != "v" {
			t.Fatalf("%q does not read back: %v", doc.Text(), err)
		}
		_ = doc.Delete(key) // may be refused, but not with a panic
	})
}
