package config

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
