package lint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
)

// Severity says what follows from a finding.
type Severity string

// The severities.
const (
	Block Severity = "block" // real harm, or no skill at all
	Warn  Severity = "warn"
	Note  Severity = "note" // a warning that is true of most skills
)

// Finding is one thing that is wrong or risky. It never quotes a credential.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy"`
	// ID is a hash of what was found, whatever its line. A finding with none can't be accepted.
	ID       string `json:"id,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Blocks reports whether the finding keeps its skill out.
func (f Finding) Blocks() bool { return f.Severity == Block && !f.Accepted }

// Risky reports whether the finding is an open one that a person should see before an agent loads the skill.
func (f Finding) Risky() bool {
	return !f.Accepted && slices.Contains([]string{power.name, downloadAndRun.name, hiddenCharacter.name, leftOut.name}, f.Rule)
}

// Blocked reports whether any of the findings blocks.
func Blocked(findings []Finding) bool { return slices.ContainsFunc(findings, Finding.Blocks) }

// Invalid is the finding for a skill that can't be in a library because of err.
func Invalid(err error) Finding {
	f := Finding{File: ".", Line: 1, Rule: "invalid", Severity: Block, Remedy: "put that right; no library can hold the skill as it is"}
	if inFile, ok := errors.AsType[*skill.FileError](err); ok {
		f.File, err = inFile.Path, inFile.Err
	}
	f.Message = secret.Redact(err.Error())
	if _, err := fmt.Sscanf(f.Message, "line %d:", &f.Line); err == nil {
		_, f.Message, _ = strings.Cut(f.Message, ": ")
	}
	return f
}

// rule is a kind of finding.
type rule struct {
	name     string
	severity Severity
	remedy   string
}

func (r rule) blocking() rule {
	r.severity = Block
	return r
}

// checker gathers the findings in one file.
type checker struct {
	file     skill.File
	findings []Finding
	counts   map[tally]int
}

type tally struct {
	rule     string
	severity Severity
}

// mostAlike is how many findings of one rule a file gets. The rest are one more, which is bound to the whole file.
const mostAlike = 20

// add records a finding. To accept it is to accept this content in this file.
func (c *checker) add(r rule, line int, content, format string, args ...any) {
	key := tally{r.name, r.severity}
	switch c.counts[key]++; {
	case c.counts[key] > mostAlike+1:
		return
	case c.counts[key] > mostAlike:
		content, format, args = c.file.Hash.String(), "there are more of these from here on", nil
	}
	id := skill.Sum(fmt.Appendf(nil, "%q %q %q %s", r.name, r.severity, c.file.Path, strings.TrimSpace(content)))
	c.findings = append(c.findings, Finding{
		File: c.file.Path, Line: line, Rule: r.name, Severity: r.severity,
		Message: fmt.Sprintf(format, args...), Remedy: r.remedy, ID: id.String()[:32],
	})
}

// excerpt makes a piece of a skill fit for a message: short, on one line, and with no credential.
type excerpt string

func (e excerpt) String() string {
	const most = 80
	text := []rune(strings.Join(strings.Fields(secret.Redact(string(e))), " "))
	if len(text) > most {
		text = append(text[:most], '…')
	}
	return strings.Map(func(r rune) rune {
		if invisible(r) {
			return '\ufffd'
		}
		return r
	}, string(text))
}
