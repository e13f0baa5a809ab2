package search

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillclaw/fs/skill"
	"skillclaw/platform/config"
	"skillclaw/platform/llm"
)

// corpus is the real skills. Of those that share a name, it has the last.
func corpus(t *testing.T) *shelf {
	root := os.Getenv("SKILLCLAW_TEST_CORPUS")
	if root == "" {
		t.Skip("SKILLCLAW_TEST_CORPUS is not set")
	}
	s := newShelf()
	check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != skill.Entrypoint {
			return err
		}
		data, err := os.ReadFile(path)
		if err == nil {
			data, err = skill.Normalize(data)
		}
		s.put(filepath.Base(filepath.Dir(path)), string(data))
		return err
	}))
	return s
}

func chineseSkills(t *testing.T) *shelf {
	s := newShelf()
	for _, row := range table(t, "chinese-skills.tsv") {
		s.add(row[0], row[1], row[2])
	}
	return s
}

func table(t *testing.T, name string) (rows [][]string) {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows
}

// accuracy returns the share of a file's queries that have a right skill in the top five.
func accuracy(t *testing.T, file string, search func(query string) []Hit) float64 {
	var first, five, strong, strongRight int
	rows := table(t, file)
	for _, row := range rows {
		hits := search(row[0])
		rank := slices.IndexFunc(hits, func(h Hit) bool { return slices.Contains(strings.Fields(row[1]), h.Name) })
		if rank >= 0 {
			five++
		} else if file == "tuning.tsv" {
			t.Logf("missed %q: %v", row[0], names(hits))
		}
		if rank == 0 {
			first++
		}
		if len(hits) > 0 && hits[0].Strong {
			if strong++; rank == 0 {
				strongRight++
			}
		}
	}
	t.Logf("%s: of %d, %d in the top five and %d first; %d of %d strong first hits are right", file, len(rows), five, first, strongRight, strong)
	return float64(five) / float64(len(rows))
}

func TestAccuracy(t *testing.T) {
	for file, library := range map[string]func(*testing.T) *shelf{"tuning.tsv": corpus, "heldout.tsv": corpus, "chinese.tsv": chineseSkills} {
		t.Run(file, func(t *testing.T) {
			x := library(t).index(t)
			if got := accuracy(t, file, func(query string) []Hit { return find(t, x, query) }); got < 0.9 {
				t.Errorf("the right skill is in the top five for %.1f%% of queries, want 90%%", 100*got)
			}
		})
	}
}

func TestAccuracyInLongPrompts(t *testing.T) {
	x := corpus(t).index(t)
	for name, frame := range framings {
		t.Run(name, func(t *testing.T) {
			if got := accuracy(t, "tuning.tsv", func(query string) []Hit { return find(t, x, frame(query)) }); got < 0.85 {
				t.Errorf("the right skill is in the top five for %.1f%% of queries", 100*got)
			}
		})
	}
}

func TestChatterMatchesNothingStrongly(t *testing.T) {
	for name, library := range map[string]func(*testing.T) *shelf{"corpus": corpus, "chinese": chineseSkills} {
		t.Run(name, func(t *testing.T) {
			x := library(t).index(t)
			for _, row := range table(t, "chatter.tsv") {
				for _, h := range find(t, x, row[0]) {
					if h.Strong {
						t.Errorf("%q matches %s", row[0], h.Name)
					}
				}
			}
		})
	}
}

// TestAccuracyWithAModel needs a real one, so it is run by hand; docs/search.md says how.
func TestAccuracyWithAModel(t *testing.T) {
	base, name, ok := strings.Cut(os.Getenv("SKILLCLAW_TEST_EMBEDDINGS"), " ")
	if !ok {
		t.Skip("SKILLCLAW_TEST_EMBEDDINGS is not set")
	}
	provider, err := llm.Open(config.LLM{APIBase: base, ModelID: name}, config.OpenRouter{}, nil)
	check(t, err)
	s, model := open(t, corpus(t), t.TempDir()), Model{name, provider.Embed}
	job, err := withIndex(t.Context(), s, func(x *Index) (*embedding, error) { return s.embedLibrary(x, model) })
	check(t, err)
	<-job.done
	for _, file := range []string{"tuning.tsv", "heldout.tsv"} {
		got := accuracy(t, file, func(query string) []Hit {
			hits, note, err := s.SearchWith(t.Context(), model, query, 5)
			if check(t, err); note != "" {
				t.Fatal(note)
			}
			return hits
		})
		if got < 0.9 {
			t.Errorf("%s: the right skill is in the top five for %.1f%% of queries, want 90%%", file, 100*got)
		}
	}
}
