package dedupe_test

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"skillclaw/fs/skill"
)

type pair [2]string

func pairOf(a, b string) pair { return pair{min(a, b), max(a, b)} }

// labels returns whether each pair of a half is of duplicates.
func labels(t *testing.T, half string) map[pair]bool {
	data, err := os.ReadFile("testdata/" + half + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	same := map[pair]bool{}
	for line := range strings.Lines(string(data)) {
		if f := strings.Fields(line); f[0] != "#" {
			same[pairOf(f[2], f[3])] = f[0] == "same"
		}
	}
	return same
}

// corpus returns its files by skill, which is a collection and a folder.
func corpus(t *testing.T) map[string]library {
	root := os.Getenv("SKILLCLAW_TEST_CORPUS")
	if root == "" && os.Getenv("CI") == "" {
		t.Skip("SKILLCLAW_TEST_CORPUS is not set")
	}
	skills := map[string]library{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		parts := strings.SplitN(path, "/", 3)
		if err != nil || entry.IsDir() || len(parts) < 3 {
			return err
		}
		data, err := fs.ReadFile(os.DirFS(root), path)
		if err == nil && parts[2] == skill.Entrypoint {
			data, err = skill.Normalize(data)
		}
		name := parts[0] + "/" + parts[1]
		if skills[name] == nil {
			skills[name] = library{}
		}
		skills[name][parts[2]] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return skills
}

var nameLine = regexp.MustCompile(`(?m)^name:.*$`)

// pairsIn scans skills as one library. If renamed is set, no name says anything.
func pairsIn(t *testing.T, skills map[string]library, renamed bool) map[pair]bool {
	all, paths := library{}, map[string]string{}
	for path, files := range skills {
		name := strings.Replace(path, "/", "-", 1)
		if renamed {
			name = fmt.Sprintf("s%.10s", skill.Sum([]byte(path)))
		}
		paths[name] = path
		for file, text := range files {
			if renamed && file == skill.Entrypoint {
				text = strings.Replace(text, nameLine.FindString(text), "name: "+name, 1)
			}
			all[name+"/"+file] = text
		}
	}
	found := map[pair]bool{}
	for _, g := range find(t, all.snapshot()) {
		for i, a := range g.Skills {
			for _, b := range g.Skills[:i] {
				found[pairOf(paths[a.Name], paths[b.Name])] = true
			}
		}
	}
	return found
}

// A pair that is reported and has no label counts against both halves.
func TestAccuracyOnTheCorpus(t *testing.T) {
	skills := corpus(t)
	for _, c := range []struct {
		name        string
		renamed     bool
		leastRecall float64
	}{{"named", false, 0.9}, {"renamed", true, 0.8}} {
		found := pairsIn(t, skills, c.renamed)
		for half, other := range map[string]string{"tuning": "held-out", "held-out": "tuning"} {
			t.Run(half+"/"+c.name, func(t *testing.T) {
				same, elsewhere := labels(t, half), labels(t, other)
				var right, wrong, missed float64
				for p := range found {
					if _, labelled := elsewhere[p]; same[p] {
						right++
					} else if !labelled {
						wrong++
						t.Log("wrong:", p)
					}
				}
				for p, duplicates := range same {
					if duplicates && !found[p] {
						missed++
						t.Log("missed:", p)
					}
				}
				precision, recall := right/(right+wrong), right/(right+missed)
				t.Logf("%v right, %v wrong, %v missed: precision %.2f, recall %.2f", right, wrong, missed, precision, recall)
				if precision < 0.95 || recall < c.leastRecall {
					t.Errorf("want precision 0.95 and recall %v", c.leastRecall)
				}
			})
		}
	}
}

func TestLookAlikesAreToldApartWithNothingElseInTheLibrary(t *testing.T) { // E11
	skills := corpus(t)
	for _, half := range []string{"tuning", "held-out"} {
		t.Run(half, func(t *testing.T) {
			for p, same := range labels(t, half) {
				if !same && pairsIn(t, map[string]library{p[0]: skills[p[0]], p[1]: skills[p[1]]}, false)[p] {
					t.Errorf("%v are taken for duplicates", p)
				}
			}
		})
	}
}
