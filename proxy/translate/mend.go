package translate

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// Chat servers differ in what they refuse, and no table of models stays true for long. But they name what they
// refuse, so a request is sent in full and mended from the answer.

func (f *failure) mendable() bool {
	// OpenRouter answers 404 when no provider takes the request.
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity || f.status == http.StatusNotFound
}

// An option is a member of the request, with its JSON.
type option struct{ name, value string }

// A change replaces an option, or removes it if the new one has no name.
type change struct{ from, to option }

// dispensable are the options without which an answer is still of use.
var dispensable = []string{
	"reasoning_effort", "verbosity", "prompt_cache_key", "parallel_tool_calls", "stream_options",
	"temperature", "top_p", "stop", "response_format",
}

// limits are the names of the limit on output.
var limits = []string{"max_tokens", "max_completion_tokens"}

var (
	word       = regexp.MustCompile(`\w+`)
	namesLimit = regexp.MustCompile(`(?i)max[_ ](completion[_ ])?tokens`)
	// Some of OpenAI's models reason by default, and take tools in this protocol only if they don't.
	wantsNoEffort = regexp.MustCompile(`set reasoning_effort to .none`)
)

// mendOptions changes the options that a failure names.
func (p *prompt) mendOptions(f *failure) (changes []change) {
	words := word.FindAllString(f.param+" "+f.message, -1)
	for _, name := range dispensable {
		switch value, sent := p.options[name]; {
		case !slices.Contains(words, name):
		case name == "reasoning_effort" && value != `"none"` && wantsNoEffort.MatchString(f.message):
			changes = append(changes, change{option{name, value}, option{name, `"none"`}})
		case sent:
			changes = append(changes, change{from: option{name, value}})
		}
	}
	for _, name := range limits {
		if value, sent := p.options[name]; sent {
			limit := option{name, value}
			if mended := mendLimit(limit, f, words); mended != limit {
				changes = append(changes, change{limit, mended})
			}
		}
	}
	for _, c := range changes {
		p.change(c)
	}
	return changes
}

// mendLimit returns what to send as the limit on output, of which Claude Code asks more than most models have.
func mendLimit(limit option, f *failure, words []string) option {
	named := namesLimit.MatchString(f.param + " " + f.message)
	switch {
	case f.code == overflowCode && (named || slices.Contains(words, "requested")):
		return option{} // it was counted against the window, and the prompt alone may fit
	case !named:
		return limit
	case limit.name == "max_tokens" && slices.Contains(words, "max_completion_tokens") && slices.Contains(words, "instead"):
		return option{"max_completion_tokens", limit.value}
	}
	// The model's own limit is the largest number below ours, unless that is so small as to be a status or a range's start.
	asked, _ := strconv.Atoi(limit.value)
	most := 0
	for _, w := range words {
		if n, err := strconv.Atoi(w); err == nil && n >= 1024 && n < asked {
			most = max(most, n)
		}
	}
	switch {
	case most > 0:
		return option{limit.name, strconv.Itoa(most)}
	case asked > 1024:
		return option{}
	}
	return limit
}

func (p *prompt) change(c change) {
	delete(p.options, c.from.name)
	if c.to.name != "" {
		p.options[c.to.name] = c.to.value
	}
	if c.from.name == "response_format" {
		text := "Answer with one JSON object and nothing else."
		if schema := gjson.Get(c.from.value, "json_schema.schema"); schema.Exists() {
			text += " It must match this schema: " + schema.Raw
		}
		p.system = append(p.system, textParts(text)...)
	}
}

var (
	wantsReasoning   = regexp.MustCompile(`(?i)missing\W+reasoning_content|reasoning_content.*(is missing|passed back)`)
	refusesReasoning = regexp.MustCompile(`(?i)reasoning_content.*(unsupported|not (permitted|allowed|supported))`)
	refusesMedia     = regexp.MustCompile(`(?i)unknown variant .(image_url|file)|not a multimodal model|` +
		`supports? (image|file)|image(_url| input) is (only|not) supported|part type\W+(image_url|file)|invalid value\W+file`)
)

// mendMessages changes a history that the server would refuse in every later turn too. It reports whether it did.
func (p *prompt) mendMessages(f *failure) (changed bool) {
	switch {
	case wantsReasoning.MatchString(f.message): // for turns that another model took
		for _, t := range p.turns[1:] {
			if t.thought.message().ReasoningContent == "" {
				t.thought, changed = thought{text: " "}, true
			}
		}
	case refusesReasoning.MatchString(f.message):
		for _, t := range p.turns {
			if t.thought.text != "" {
				t.thought, changed = thought{}, true
			}
		}
	case refusesMedia.MatchString(f.message): // many models that take no files take images
		return p.omit(filePart, "file") || p.omit(imagePart, "image")
	}
	return changed
}

func (p *prompt) omit(partType, what string) (changed bool) {
	for _, t := range p.turns {
		for i := range t.told {
			if t.told[i].Type == partType {
				t.told[i], changed = omitted(what)[0], true
			}
		}
	}
	return changed
}
