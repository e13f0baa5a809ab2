package lint

import "skillclaw/platform/secret"

var (
	credential = rule{"credential", Block, "take it out and revoke it; have the skill read it from the environment"}
	power      = rule{"power", Warn, "check that you want this to happen unasked"}
)

func (c *checker) credentials(text []byte) {
	for _, found := range secret.Find(text) {
		c.add(credential, found.Line, string(text[found.Start:found.End]), "this seems to be a credential (%s)", found.Kind)
	}
}

func (c *checker) powers(powers []Power) {
	for _, p := range powers {
		if p.Kind == script || p.Kind == plugin || p.Kind == unreadable || p.File == ampServers {
			c.add(power, p.Line, p.Text, "%s", p.Kind)
			continue
		}
		c.add(power, p.Line, p.Kind+p.Text, "%s: %s", p.Kind, excerpt(p.Text))
		if p.Kind != permission {
			c.command(p.Line, p.Text, true)
		}
	}
}
