package sim

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// token is a line that one edit wrote, as "line7=edit12". An edit that rewrites a line keeps its first half.
type token string

func (t token) line() string {
	line, _, _ := strings.Cut(string(t), "=")
	return line
}

func tokensIn(data []byte) (tokens []token) {
	for line := range bytes.Lines(data) {
		if bytes.HasPrefix(line, []byte("line")) {
			tokens = append(tokens, token(bytes.TrimSpace(line)))
		}
	}
	return tokens
}

// A family is a skill under all of its names. Its SKILL.md begins with this header.
func header(family int) string {
	return fmt.Sprintf("---\nname: skill\ndescription: family %d\n---\n", family)
}

func familyOf(doc []byte) (family int) {
	_, rest, _ := bytes.Cut(doc, []byte("description: family "))
	for _, digit := range rest[:max(bytes.IndexByte(rest, '\n'), 0)] {
		family = 10*family + int(digit-'0')
	}
	return family
}

// ledger is every token that was written, and why some may be gone.
type ledger struct {
	tokens   []token
	family   map[token]int
	excuses  map[token]tally
	names    map[string][]int // the families that have had each
	families int
}

// write returns a new token, for the given line or else for a new one.
func (l *ledger) write(family int, line string) token {
	if line == "" {
		line = fmt.Sprint("line", len(l.tokens))
	}
	t := token(fmt.Sprint(line, "=edit", len(l.tokens)))
	l.tokens, l.family[t] = append(l.tokens, t), family
	return t
}

// sharedName reports whether two families have had one name, and so could be taken for one skill.
func (l *ledger) sharedName(a, b int) bool {
	for _, families := range l.names {
		if slices.Contains(families, a) && slices.Contains(families, b) {
			return true
		}
	}
	return false
}

// excuse allows tokens to be missing at the end. The first reason is the one that counts.
func (l *ledger) excuse(why tally, tokens ...token) {
	for _, t := range tokens {
		if l.excuses[t] == "" {
			l.excuses[t] = why
		}
	}
}

// tally names something that is counted, to show that the runs are not idle.
type tally string

// What happened.
const (
	requests      tally = "requests"
	commits       tally = "commits"
	lostRaces     tally = "lost races"
	lostReplies   tally = "lost replies to writes"
	lateWrites    tally = "late writes"
	crashes       tally = "crashes"
	outages       tally = "outages"
	restores      tally = "restored backups"
	rejoins       tally = "rejoins"
	purges        tally = "purges"
	crossedPurges tally = "writes of a purge that crossed a restore, and were dropped"
	packReads     tally = "packs read"
	staleSaves    tally = "stale saves"
	racingSaves   tally = "saves during an update"
	renames       tally = "renames"
	deletions     tally = "deleted directories"
	commands      tally = "commands"
	merges        tally = "skills that end with several members' edits"
	conflicts     tally = "conflicts at the end"
	unaidedEnds   tally = "runs that settled unaided"
	editsWritten  tally = "edits"
)

// Where the edits went.
const (
	inLatest    tally = "edits in a latest version"
	inNamesake  tally = "edits in a skill that took the name of theirs"
	inConflict  tally = "edits in a conflict"
	inDiscarded tally = "edits only under discarded/"
	leftBehind  tally = "edits left in the directory of a removed skill"
	overwritten tally = "edits overwritten by one who saw them"
	commanded   tally = "edits dropped by a command that showed them"
	withdrawn   tally = "edits deleted by their author before a sync"
	sameLine    tally = "edits under a stale save of the same line"

	deletedUnseen tally = "edits in a file that was deleted right after a stale save"
)
