package search

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func workshop() *shelf {
	s := newShelf()
	s.add("db-migration", "Change a PostgreSQL schema without downtime.", "Add the column, backfill it, then drop the old one.")
	s.add("pdf-forms", "Fill in PDF forms and extract their tables.", "Call parseHTTPHeader first. Works for a résumé too.")
	s.add("git-rebase", "Rebase a branch and resolve merge conflicts in git.", "Never force a push to a shared branch.")
	s.add("codeReview", "Review a pull request for security faults.", "Run the tests. Look at the schema.")
	s.add("websocket", "Stream events to browsers.", "Reconnect with backoff.")
	s.add("native", "Build C++ libraries on Kubernetes.", "")
	s.add("managed", "Build C# libraries.", "")
	s.add("ja", "データベースのバックアップを作成する", "")
	s.add("ko", "데이터베이스를 복원하는 방법", "")
	s.add("zh", "为Nginx配置反向代理", "")
	s.add("schema", "Lists.", "")
	return s
}

func TestTheBestMatchComesFirst(t *testing.T) {
	x := workshop().index(t)
	for query, want := range map[string]string{
		"migrating":          "db-migration",
		"postgres":           "db-migration",
		"backfilled columns": "db-migration",
		"PDF-FORMS":          "pdf-forms",
		"ＰＤＦ":                "pdf-forms",
		"http header":        "pdf-forms",
		"resume":             "pdf-forms",
		"code":               "codeReview",
		"web sockets":        "websocket",
		"c++":                "native",
		"k8s":                "native",
		"C# library":         "managed",
		"バックアップしたい":          "ja",
		"데이터베이스 복원":          "ko",
		"代理怎么配":              "zh",
		"nginx":              "zh",
		"schema":             "schema",
	} {
		if got := names(find(t, x, query)); len(got) == 0 || got[0] != want {
			t.Errorf("%q finds %v, want %s first", query, got, want)
		}
	}
	for _, query := range []string{"", "zebra", "what is the", "?!", "\xff"} {
		if got := find(t, x, query); got != nil {
			t.Errorf("%q finds %v", query, got)
		}
	}
}

func TestFieldsCountInOrder(t *testing.T) {
	s := newShelf()
	s.add("a", "Other.", "Kafka.")
	s.add("b", "Other.", "Other.")
	s.add("c", "Kafka.", "Other.")
	s.add("kafka-d", "Other.", "Other.")
	b := s.docs["b"]
	b.Category = "streams/kafka"
	s.docs["b"] = b
	if got := names(find(t, s.index(t), "kafka")); !slices.Equal(got, []string{"kafka-d", "c", "b", "a"}) {
		t.Errorf("the order is %v", got)
	}
}

// preamble is a harness's, and is full of other skills' words.
var preamble = strings.Repeat(`You are a coding agent in the user's repository. Use git for every change, and rebase your branch before you merge.
Resolve conflicts with care. Review each pull request for security faults, and run the tests.
Stream events to the terminal as you go, and build the libraries before you report that the work is complete.

`, 40)

// framings put a task in a long prompt.
var framings = map[string]func(task string) string{
	"after a preamble":      func(task string) string { return preamble + task },
	"on the same line":      func(task string) string { return strings.Join(strings.Fields(preamble), " ") + " " + task },
	"before a closing word": func(task string) string { return preamble + task + "\n\nThanks, any ideas?" },
	"before a reminder":     func(task string) string { return task + "\n<system-reminder>" + preamble + "</system-reminder>" },
	"in a tag":              func(task string) string { return preamble + "<user_query>" + task + "</user_query>\n" + preamble },
	"before a log": func(task string) string {
		return task + "\n" + strings.Repeat("12:00:01 [git] merge.go:41 rebase(branch=0x1f) conflicts=2\n", 400)
	},
	"before code": func(task string) string { return task + "\n```\n" + preamble + "```\n" },
}

func TestTasksInOneLongPromptMatchDifferentSkills(t *testing.T) { // E12
	x := workshop().index(t)
	for name, frame := range framings {
		for task, want := range map[string]string{
			"Extract the tables from this PDF.":           "pdf-forms",
			"Drop a column from the PostgreSQL database.": "db-migration",
		} {
			if got := names(find(t, x, frame(task))); len(got) == 0 || got[0] != want {
				t.Errorf("%q %s finds %v, want %s first", task, name, got, want)
			}
		}
	}
}

func TestAnEditReadsOneSkill(t *testing.T) {
	s := workshop()
	x := s.index(t)
	s.add("websocket", "Publish to MQTT brokers.", "")
	s.remove("pdf-forms")
	if s.reads = 0; s.update(t, x) != 1 || s.reads != 1 {
		t.Errorf("%d files were read", s.reads)
	}
	if got := names(find(t, x, "mqtt")); !slices.Equal(got, []string{"websocket"}) {
		t.Errorf("the new text finds %v", got)
	}
	if got := find(t, x, "browsers pdf"); got != nil {
		t.Errorf("the old text finds %v", got)
	}
}

func TestAnUpdatedIndexAnswersAsANewOneDoes(t *testing.T) {
	phrase := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(strings.Fields("kafka redis deploy 缓存 logs")), 1, 4).Draw(t, "words"), " ")
	})
	rapid.Check(t, func(r *rapid.T) {
		s, x := newShelf(), &Index{}
		for range 20 {
			if name := fmt.Sprint("s", rapid.IntRange(0, 9).Draw(r, "skill")); rapid.Bool().Draw(r, "remove") {
				s.remove(name)
			} else {
				s.add(name, phrase.Draw(r, "description"), phrase.Draw(r, "body"))
			}
			s.update(t, x)
			query := phrase.Draw(r, "query")
			if got, want := find(t, x, query), find(t, s.index(t), query); !reflect.DeepEqual(got, want) {
				r.Fatalf("%q finds %v, want %v", query, got, want)
			}
		}
	})
}

func FuzzSearch(f *testing.F) {
	f.Add("<a>x</a> c++ 中文\n```\n\tparseHTTPHeader", "---\ndescription: é\n---\nＡ")
	f.Fuzz(func(t *testing.T, query, document string) {
		s := workshop()
		s.put("fuzzed", document+"\n")
		hits := find(t, s.index(t), query)
		for i, h := range hits {
			if !(h.Score > 0) || i > 0 && h.Score > hits[i-1].Score {
				t.Errorf("the scores are out of order: %v", hits)
			}
		}
	})
}
