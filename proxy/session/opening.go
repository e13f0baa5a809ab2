package session

import (
	"cmp"
	"hash/maphash"
	"regexp"
	"strings"

	"skillclaw/proxy/wire"
)

// Opening is what a conversation has before the model's first reply.
type Opening struct {
	Prompt  Key    // the Hash of its words
	Project string // the working directory, if the agent gives it
	Agent   string // if only its words show which it is
	ID      string // OpenClaw's
	Side    bool
}

var workingDirectory = regexp.MustCompile(`(?m)(?:^[ -]*(?:Primary w|Current w|W)orking directory: |<cwd>| \| repo=)([^\n<|]+)`)

// Openings remembers the latest ones, since each is long and comes again in every request.
type Openings struct{ byHash map[uint64]Opening }

const mostOpenings = 1024

var openingSeed = maphash.MakeSeed()

// Of returns the start of a conversation.
func (c *Openings) Of(r *wire.Request) Opening {
	n, hash := r.Opening(openingSeed)
	if o, known := c.byHash[hash]; known {
		return o
	}
	var messages []wire.Message
	for i := range n {
		messages = append(messages, r.At(i)...)
	}
	if len(c.byHash)%mostOpenings == 0 {
		c.byHash = map[uint64]Opening{}
	}
	c.byHash[hash] = ReadOpening(messages)
	return c.byHash[hash]
}

// ReadOpening reads the messages before the model's first reply.
func ReadOpening(messages []wire.Message) (o Opening) {
	for _, m := range messages {
		o.Side = o.Side || IsSide(m)
		for _, block := range m.Text {
			o.Project = cmp.Or(o.Project, projectIn(block))
			if _, runtime, ok := strings.Cut(block, openClawRuntime); ok {
				o.Agent, o.ID = "openclaw", between(runtime+"|", "sessionId=", "|")
			} else if m.Role == wire.System && strings.Contains(block, "Hermes Agent") {
				o.Agent = "hermes"
			}
		}
	}
	o.Prompt, o.Project, o.ID = Hash(hear(messages).Prompt), strings.Clone(o.Project), strings.Clone(o.ID)
	return o
}

// projectIn tries the pattern only on the lines that may match, as a system prompt is long.
func projectIn(block string) string {
	for line := range strings.Lines(block) {
		if strings.Contains(line, "orking directory: ") || strings.Contains(line, "<cwd>") || strings.Contains(line, "repo=") {
			if match := workingDirectory.FindStringSubmatch(line); match != nil {
				return strings.TrimSpace(match[1])
			}
		}
	}
	return ""
}
