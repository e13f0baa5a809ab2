package transcript

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"skillclaw/proxy/wire"
)

// commands ties the exit codes in Codex's events to its calls. A script hides
// its commands' codes from the model, so only the events have them.
type commands struct {
	scripts []wire.Call    // those that have not returned
	codes   map[string]int // by call id
}

// follow must see every message, in order.
func (c *commands) follow(m wire.Message) {
	for _, call := range m.Calls {
		if call.Name == "exec" || call.Name == "wait" { // which continues a script that has yielded
			c.scripts = append(c.scripts, call)
		}
	}
	c.scripts = slices.DeleteFunc(c.scripts, func(call wire.Call) bool { return m.Role == wire.User || call.ID == m.CallID })
}

// ended notes how a command ended. Of several in one call, the first failure stands.
func (c *commands) ended(id string, event gjson.Result) {
	code := event.Get("exit_code")
	if code.Type != gjson.Number {
		return
	}
	if strings.HasPrefix(id, "exec-") && len(c.scripts) > 0 {
		id = c.scriptOf(event.Get("command").Array())
	}
	if c.codes == nil {
		c.codes = map[string]int{}
	}
	if c.codes[id] == 0 {
		c.codes[strings.Clone(id)] = int(code.Int())
	}
}

// scriptOf finds the call that ran a command, which its event does not name:
// the first that quotes it, or else the one that has waited longest.
func (c *commands) scriptOf(argv []gjson.Result) string {
	for _, script := range c.scripts {
		if len(argv) > 0 && strings.Contains(script.Arguments, strconv.Quote(argv[len(argv)-1].Str)) {
			return script.ID
		}
	}
	return c.scripts[0].ID
}

// mark puts the codes on the calls' results.
func (c *commands) mark(messages []wire.Message) {
	for i := range messages {
		m := &messages[i]
		if code, ok := c.codes[m.CallID]; ok && m.Role == wire.Tool {
			m.ExitCode, m.Failed = &code, m.Failed || code != 0
		}
	}
}
