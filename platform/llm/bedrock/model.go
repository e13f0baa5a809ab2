package bedrock

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// model is what a model's id tells of the requests that it takes.
type model struct {
	id     string
	claude int   // its version times ten, or 0 if it is not Claude
	limit  int32 // of the tokens in an answer
}

// The first versions of Claude that do each thing.
const (
	claudeThinks     = 37 // on a budget; it caches prompts too
	claudeAdapts     = 46 // by effort, with no budget
	claudeNoSampling = 47 // refuses temperature and top_p
)

// claudeVersion matches claude-3-7-sonnet, claude-sonnet-4-20250514, claude-opus-4-6-v1 and claude-v2.
var claudeVersion = regexp.MustCompile(`claude-(?:[a-z]+-)?v?(\d)(?:-(\d)\b)?`)

func describe(id string) model {
	m := model{id: id, limit: math.MaxInt32}
	if v := claudeVersion.FindStringSubmatch(id); v != nil {
		major, _ := strconv.Atoi(v[1])
		minor, _ := strconv.Atoi(v[2]) // 0 if there is none
		m.claude = 10*major + minor
	} else if strings.Contains(id, "anthropic.claude") {
		m.claude = claudeNoSampling // a preview
	}
	return m
}

// The formats of reasoning, by OpenRouter's names. A signature is good only with the vendor that made it.
const (
	claudeFormat  = "anthropic-claude-v1"
	unknownFormat = "unknown"
)

func (m model) reasoningFormat() string {
	if m.claude > 0 {
		return claudeFormat
	}
	return unknownFormat
}
