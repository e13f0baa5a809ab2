package config

import "cmp"

// Embedding is the model that search uses when skills.retrieval_mode is embedding.
type Embedding struct {
	Model   string `yaml:"model"`
	APIBase string `yaml:"api_base"`
	APIKey  Secret `yaml:"api_key"`
}

// EmbeddingLLM returns the way to reach that model. It falls back on llm.*, except for the name: a chat model gives no embeddings.
func (c *Config) EmbeddingLLM() LLM {
	e := c.Skills.Embedding
	l := LLM{APIBase: e.APIBase, APIKey: e.APIKey}
	l.inherit(c.LLM)
	l.ModelID, l.APIMode = e.Model, "chat"
	return l
}

// PRMLLM returns the model that scores turns: llm's, but for what prm.* changes.
func (c *Config) PRMLLM() LLM {
	model := LLM{Provider: "custom", APIBase: c.PRM.URL, APIMode: "chat"}
	if c.PRM.Provider == "bedrock" {
		model = LLM{Provider: "bedrock", BedrockRegion: cmp.Or(c.LLM.BedrockRegion, c.BedrockRegion)}
	} else if c.PRM.URL == c.LLM.APIBase {
		model = c.LLM
	}
	if model.ModelID = c.PRM.Model; model.Provider != "bedrock" || c.LLM.Provider == "bedrock" { // a key goes only to the server that it was given for
		model.APIKey = c.PRM.APIKey
	}
	return model
}
