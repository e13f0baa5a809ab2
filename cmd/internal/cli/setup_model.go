package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"skillclaw/platform/config"
	"skillclaw/platform/llm"
)

const noProvider = "none"

func modelFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("provider", "", "the `NAME` of the model's provider: "+strings.Join(llm.PresetNames(), ", ")+", or none")
	f.String("api-base", "", "its `URL`, if it is not a known provider's")
	f.String("api-key", "", "its `KEY`, or env:NAME for a variable that holds it")
	f.String("model", "", "the model's `ID`")
	f.String("api-mode", "", "the `PROTOCOL` that it speaks: chat, responses or messages")
	f.String("api-region", "", "the `REGION` of Bedrock, or of MiniMax (global_en or cn_zh)")
}

func (s *setup) readModel(f flagValues) error {
	s.model = s.saved.LLM
	if f.given("provider") {
		s.setProvider(strings.ToLower(f.text("provider")))
	}
	if f.given("api-base") && s.setAddress(f.text("api-base")) && !f.given("provider") {
		s.model = config.LLM{Provider: llm.Custom, APIBase: s.model.APIBase, APIMode: "chat", ModelID: s.model.ModelID}
	}
	f.into((*string)(&s.model.APIKey), "api-key")
	f.into(&s.model.ModelID, "model")
	f.into(&s.model.APIMode, "api-mode")
	if s.model.Provider == llm.Bedrock {
		f.into(&s.model.BedrockRegion, "api-region")
	} else {
		f.into(&s.model.Region, "api-region")
	}
	if !hasProvider(s.model) && (f.given("api-key", "model") || f.text("provider") == llm.Custom) {
		return errors.New("the model has no address; add --api-base URL, or name a known --provider")
	}
	return nil
}

func hasProvider(m config.LLM) bool { return m.Provider != llm.Custom || m.APIBase != "" }

// setProvider starts afresh if the provider is another, to which the old key must not go.
func (s *setup) setProvider(name string) {
	if name == noProvider || name == "" {
		s.model = config.LLM{Provider: llm.Custom, APIMode: "chat"}
	} else if preset, _ := llm.FindPreset(name); name != s.model.Provider {
		s.model = config.LLM{Provider: name, ModelID: preset.Model, APIMode: cmp.Or(preset.Mode, "chat")}
	}
}

// setAddress likewise forgets the key if the address is another server's, and reports that.
func (s *setup) setAddress(base string) (moved bool) {
	before := serverOf(s.model)
	s.model.APIBase = strings.TrimSpace(base)
	if moved = serverOf(s.model) != before; moved {
		s.model.APIKey = ""
	}
	return moved
}

// locateModel opens a model without its key, whose variable may be set only where the daemon runs.
func locateModel(m config.LLM, router config.OpenRouter) (*llm.Provider, error) {
	m.APIKey = ""
	return llm.Open(m, router, nil)
}

// serverOf returns the host that a model's key goes to, or "" if its address can't be read.
func serverOf(m config.LLM) string {
	p, err := locateModel(m, config.OpenRouter{})
	if err != nil {
		return ""
	}
	return p.Base.Host
}

func (s *setup) askModel(ctx context.Context) error {
	name := noProvider
	options := []huh.Option[string]{huh.NewOption("None: agents keep their own logins", noProvider)}
	for _, p := range llm.Presets {
		options = append(options, huh.NewOption(p.Title, p.Name))
	}
	if hasProvider(s.model) {
		name = s.model.Provider
	}
	if _, known := llm.FindPreset(name); !known && name != noProvider {
		options = append(options, huh.NewOption(printable(name), name))
	}
	err := askPage(ctx, selectField("Which provider should SkillClaw use?",
		"Its model improves your skills, and agents can use it through the proxy. Syncing skills needs none.", &name, options...))
	if s.setProvider(name); err != nil || name == noProvider {
		return err
	}
	if err := s.askAddress(ctx); err != nil {
		return err
	}
	aboutKey := orVariable
	if name == llm.Bedrock {
		aboutKey = "Leave it empty to use your usual AWS credentials."
	}
	return askPage(ctx,
		secretField("API key", aboutKey, (*string)(&s.model.APIKey)),
		textField("Model", "", &s.model.ModelID).Validate(required("a model")))
}

// askAddress asks what a preset leaves open about where its server is.
func (s *setup) askAddress(ctx context.Context) error {
	switch preset, _ := llm.FindPreset(s.model.Provider); {
	case preset.Name == llm.Bedrock:
		s.model.BedrockRegion = cmp.Or(s.model.BedrockRegion, s.saved.BedrockRegion)
		return askPage(ctx, textField("AWS region", "", &s.model.BedrockRegion).Validate(required("a region")))
	case s.model.APIBase == "" && len(preset.Regions) > 0:
		var options []huh.Option[string]
		for _, r := range preset.Regions {
			options = append(options, huh.NewOption(r.Base, r.Name))
		}
		return askPage(ctx, selectField("Where is your account?", "", &s.model.Region, options...))
	case s.model.APIBase == "" && preset.Base != "":
		return nil
	}
	base := s.model.APIBase
	err := askPage(ctx,
		textField("Address", "Such as http://localhost:11434/v1", &base).Validate(func(text string) error {
			_, err := locateModel(config.LLM{APIBase: text}, config.OpenRouter{})
			if errors.Is(err, llm.ErrNoProvider) {
				return required("an address")("")
			}
			return err
		}),
		selectField("What does it speak?", "", &s.model.APIMode,
			huh.NewOption("Chat Completions, as most servers do", "chat"),
			huh.NewOption("OpenAI's Responses", "responses"),
			huh.NewOption("Anthropic's Messages", "messages")))
	s.setAddress(base)
	return err
}

func (s *setup) describeModel() string {
	p, err := locateModel(s.model, config.OpenRouter{})
	switch {
	case !hasProvider(s.model):
		return "none; agents keep their own logins"
	case err != nil:
		return s.model.Provider
	}
	return fmt.Sprintf("%s at %s", cmp.Or(p.Model, "no model named,"), p.Base.Host)
}

func (s *setup) modelSettings() []config.Setting {
	m := s.model
	if m == s.saved.LLM {
		return nil
	}
	return settingsIn("llm.", "provider", m.Provider, "api_base", m.APIBase, "api_key", string(m.APIKey), "api_mode", m.APIMode,
		"model_id", m.ModelID, "region", m.Region, "bedrock_region", m.BedrockRegion)
}

func (s *setup) testModel(ctx context.Context, cfg *config.Config) error {
	if !hasProvider(cfg.LLM) {
		return nil
	}
	if s.noCheck {
		_, err := locateModel(cfg.LLM, cfg.OpenRouter)
		return err
	}
	p, err := llm.Open(cfg.LLM, cfg.OpenRouter, nil)
	if err != nil {
		return err
	}
	return announced("Testing the model", func() error { return p.Check(ctx) })
}
