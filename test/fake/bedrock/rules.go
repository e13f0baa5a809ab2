package bedrock

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	name         = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	adaptive     = regexp.MustCompile(`claude-\w+-4-[67]`)
	onlyAdaptive = regexp.MustCompile(`claude-\w+-4-7`)
)

func refuse(when bool, why string) error {
	if when {
		return errors.New(why)
	}
	return nil
}

// validate returns the first rule that a request breaks.
func validate(model, body string) error {
	r := gjson.Parse(body)
	return cmp.Or(
		refuse(!gjson.Valid(body), "the body is not JSON"),
		refuse(!strings.Contains(model, "."), "The provided model identifier is invalid."),
		refuse(!strings.Contains(model, "claude") && strings.Contains(body, `"cachePoint"`), "this model does not allow prompt caching"),
		validSettings(model, r), validThinking(model, r), validTools(r), validBlocks(r.Get("system")), validTurns(r),
	)
}

func validSettings(model string, r gjson.Result) error {
	c := r.Get("inferenceConfig")
	temperature, topP := c.Get("temperature"), c.Get("topP")
	return cmp.Or(
		refuse(c.Get("maxTokens").Int() > MaxTokens, fmt.Sprintf("The maximum tokens you requested exceeds the model limit of %d.", MaxTokens)),
		refuse(c.Get("maxTokens").Exists() && c.Get("maxTokens").Int() < 1, "maxTokens must be at least 1"),
		refuse(temperature.Float() > 1, "temperature must be at most 1"),
		refuse(strings.Contains(model, "claude") && temperature.Exists() && topP.Exists(), "temperature and top_p cannot both be specified"),
		refuse(onlyAdaptive.MatchString(model) && (temperature.Exists() || topP.Exists()), "temperature is deprecated for this model"),
		refuse(c.Get(`stopSequences.#(=="")`).Exists(), "a stop sequence is blank"),
	)
}

func validThinking(model string, r gjson.Result) error {
	thinking := r.Get("additionalModelRequestFields.thinking")
	if !thinking.Exists() {
		return nil
	}
	budgeted, budget := thinking.Get("type").Str == "enabled", thinking.Get("budget_tokens").Int()
	turns := r.Get("messages").Array()
	first := len(turns) // of the assistant's turns since the user last spoke
	for first > 2 && turns[first-1].Get("content.0.toolResult").Exists() {
		first -= 2
	}
	return cmp.Or(
		refuse(!strings.Contains(model, "claude"), "extraneous key [thinking] is not permitted"),
		refuse(budgeted && onlyAdaptive.MatchString(model) || !budgeted && !adaptive.MatchString(model), "this type of thinking is not supported"),
		refuse(budgeted && (budget < 1024 || budget >= r.Get("inferenceConfig.maxTokens").Int()), "budget_tokens is out of range"),
		refuse(budgeted && first < len(turns) && !turns[first].Get("content.0.reasoningContent").Exists(), "the final assistant turn must start with thinking"),
		refuse(r.Get("inferenceConfig.temperature").Exists(), "temperature may not be set with thinking"),
		refuse(r.Get("toolConfig.toolChoice.any").Exists() || r.Get("toolConfig.toolChoice.tool").Exists(), "thinking may not be on when a tool is forced"),
	)
}

func validTools(r gjson.Result) error {
	tools := r.Get("toolConfig.tools").Array()
	err := refuse(r.Get("toolConfig").Exists() && len(tools) == 0, "toolConfig.tools is empty")
	for _, tool := range tools {
		spec := tool.Get("toolSpec")
		err = cmp.Or(err,
			refuse(!name.MatchString(spec.Get("name").Str), "a tool's name is not valid"),
			refuse(spec.Get("description").Raw == `""`, "a tool's description is empty"),
			refuse(spec.Get("inputSchema.json.type").Str != "object", "inputSchema.json.type must be object"),
		)
	}
	return err
}

func validTurns(r gjson.Result) error {
	turns := r.Get("messages").Array()
	err := refuse(len(turns)%2 == 0, "a conversation must end with a user message")
	var open, all []string
	for i, turn := range turns {
		content := turn.Get("content")
		calls, results := strs(content.Get("#.toolUse.toolUseId")), strs(content.Get("#.toolResult.toolUseId"))
		err = cmp.Or(err,
			refuse(turn.Get("role").Str != []string{"user", "assistant"}[i%2], "a conversation must start with a user message, and alternate"),
			refuse(len(content.Array()) == 0, "the content of a message is empty"),
			refuse(len(calls)+len(results) > 0 && !r.Get("toolConfig").Exists(), "The toolConfig field must be defined when using toolUse and toolResult content blocks."),
			refuse(!slices.Equal(open, results), "the toolResult blocks do not match the toolUse blocks of the turn before"),
			refuse(len(results) > 0 && !content.Get("0.toolResult").Exists(), "toolResult blocks must come first"),
			refuse(content.Get("#(reasoningContent)").Exists() && !content.Get("0.reasoningContent").Exists(), "reasoning must come first"),
			refuse(content.Get("#(document)").Exists() && !content.Get("#(text)").Exists(), "a document needs a text block"),
			validBlocks(content),
		)
		open, all = calls, slices.Concat(all, calls, strs(content.Get("#.document.name")))
	}
	slices.Sort(all)
	return cmp.Or(err, refuse(len(all) != len(slices.Compact(all)), "ids of calls and names of documents must be unique"))
}

func validBlocks(blocks gjson.Result) (err error) {
	for _, b := range blocks.Array() {
		use, thought := b.Get("toolUse"), b.Get("reasoningContent.reasoningText")
		image, _ := base64.StdEncoding.DecodeString(b.Get("image.source.bytes").Str)
		err = cmp.Or(err,
			refuse(b.Get("text").Exists() && strings.TrimSpace(b.Get("text").Str) == "", "a text field is blank"),
			refuse(use.Exists() && (!name.MatchString(use.Get("toolUseId").Str) || !name.MatchString(use.Get("name").Str)), "a call's id or name is not valid"),
			refuse(use.Exists() && !use.Get("input").IsObject(), "toolUse.input must be a JSON object"),
			refuse(thought.Exists() && thought.Get("signature").Str != Sign(thought.Get("text").Str), "invalid signature in a thinking block"),
			refuse(b.Get("image").Exists() && http.DetectContentType(image) != "image/"+b.Get("image.format").Str, "an image does not match its format"),
			validBlocks(b.Get("toolResult.content")),
		)
	}
	return err
}

// strs returns the strings of a list, sorted.
func strs(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	slices.Sort(all)
	return all
}
