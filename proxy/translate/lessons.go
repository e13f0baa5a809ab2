package translate

import (
	"hash/maphash"
	"slices"
	"sync"
)

const maxLessons = 4096

var seed = maphash.MakeSeed()

// lessons are the changes after which a server took a request, so that later ones are not sent twice.
type lessons struct {
	mu           sync.Mutex
	replacements map[uint64]option
}

// lessonKey includes the value, since a server that refuses one may take another.
func lessonKey(server string, o option) uint64 {
	return maphash.Comparable(seed, [...]string{server, o.name, o.value})
}

func (l *lessons) learn(server string, changes []change) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.replacements == nil || len(l.replacements) >= maxLessons {
		l.replacements = map[uint64]option{}
	}
	for _, c := range changes {
		l.replacements[lessonKey(server, c.from)] = c.to
	}
}

func (l *lessons) apply(server string, p *prompt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range slices.Concat(dispensable, limits) { // one that is not sent may have to be
		// A limit may be renamed and then lowered. Neither is ever undone, so this ends.
		for from := (option{name, p.options[name]}); from.name != ""; {
			to, known := l.replacements[lessonKey(server, from)]
			if !known {
				break
			}
			p.change(change{from, to})
			from = to
		}
	}
}
