package source

import (
	"strings"
	"testing"
)

func TestCategory(t *testing.T) {
	for dir, want := range map[string]string{
		".": "", "pdf": "", "skills/pdf": "", ".claude/skills/pdf": "", "skills/.curated/pdf": "", "document-skills/pdf": "",
		"plugins/python/skills/testing": "", "src/pdf": "", "pdf/pdf": "", "My Stuff/pdf": "",
		"mlops/lora": "mlops", "skills/MLOps/training/lora": "mlops/training",
	} {
		if got := category(dir); got != want {
			t.Errorf("%s is in %q, want %q", dir, got, want)
		}
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/a/b/tree/main/skills/pdf/":           "https://github.com/a/b main skills/pdf",
		"https://github.com/a/b/blob/v1/pdf/SKILL.md?plain=1#L3": "https://github.com/a/b v1 pdf",
		"https://gitlab.com/a/b/c/-/tree/main":                   "https://gitlab.com/a/b/c main",
		"https://ann:hunter2@example.com/b.git?key=hunter2":      "https://example.com/b.git",
		"https://hunter2@example.com/b.git":                      "https://example.com/b.git",
		"git@example.com:a/b.git":                                "git@example.com:a/b.git",
		"file:///a/b/tree/c":                                     "file:///a/b/tree/c",
		// These are refused.
		"ext::true": "", "ftp://example.com/b": "", "--upload-pack=true:a": "", "ssh://-oa=b/c": "",
		"ann:hunter2@example.com:b": "", "https://ann:hunter2/x@example.com/b": "", "https://ann:12/hunter2@example.com/b": "",
	} {
		var got, said string
		if r, err := parseRemote(address, Options{}); err != nil {
			said = err.Error()
		} else {
			got, said = strings.TrimSpace(r.label+" "+r.ref+" "+r.path), r.scrub("no access to "+address)
		}
		if got != want || strings.Contains(said, "hunter2") {
			t.Errorf("%s gives %q and says %q, want %q", address, got, said, want)
		}
	}
}
