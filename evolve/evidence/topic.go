package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"skillclaw/cache/search"
	"skillclaw/fs/skill"
)

// Topics clusters the lessons that no skill was opened for. A topic's key is the hashes of its words,
// so keys can be compared though they tell a reader of the store nothing. It is safe for concurrent use.
type Topics struct {
	mu     sync.Mutex
	byWord map[string][]string
}

// NewTopics starts from the keys that are in use.
func NewTopics(keys []string) *Topics {
	t := &Topics{byWord: map[string][]string{}}
	for _, key := range keys {
		t.add(key)
	}
	return t
}

func (t *Topics) add(key string) {
	for word := range strings.SplitSeq(key, "-") {
		t.byWord[word] = append(t.byWord[word], key)
	}
}

// Key returns the topic that shares at least two words with a text, and half of their words together; or else a new one.
func (t *Topics) Key(text string) string {
	const mostWords = 8
	var words []string
	for stem := range search.Stems(text) {
		words = append(words, fmt.Sprintf("%.6s", skill.Sum([]byte(stem))))
	}
	slices.Sort(words)
	if words = words[:min(len(words), mostWords)]; len(words) == 0 {
		words = []string{"none"}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	shared := map[string]int{}
	for _, word := range words {
		for _, key := range t.byWord[word] {
			shared[key]++
		}
	}
	own := strings.Join(words, "-")
	if shared[own] > 0 {
		return own
	}
	best, likeness := own, 0.0
	for _, key := range slices.Sorted(maps.Keys(shared)) {
		n := shared[key]
		if like := float64(n) / float64(len(words)+strings.Count(key, "-")+1-n); n >= 2 && like >= 0.5 && like > likeness {
			best, likeness = key, like
		}
	}
	if best == own {
		t.add(own)
	}
	return best
}
