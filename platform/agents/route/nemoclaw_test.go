//go:build unix

package route

import (
	"os"
	"testing"
)

// openshell keeps its route in a file, and logs every other command.
const openshell = `#!/bin/sh
case "$1 $2" in
"inference get") read -r provider model <"$HOME/route"
	printf 'Gateway inference:\n\n  \033[2mProvider:\033[0m %s\n  Model: %s\n  Timeout: 90s\n\nSystem inference:\n  Provider: other\n' "$provider" "$model" ;;
"inference set") echo "$5 $7" >"$HOME/route"; echo "$*" >>"$HOME/log" ;;
*) echo "$* [$OPENAI_API_KEY]" >>"$HOME/log" ;;
esac
`

func TestNemoClawIsRoutedThroughOpenShell(t *testing.T) {
	m := newMachine(t)
	m.write("bin/openshell", openshell)
	m.check(os.Chmod(m.path("bin/openshell"), 0o755))
	m.write("route", "nvidia nemotron\n")
	t.Setenv("PATH", m.path("bin"))
	m.wantError(m.Route(t.Context(), "nemoclaw", guarded), "proxy.host")

	exposed := guarded
	exposed.Exposed = true
	m.check(m.Route(t.Context(), "nemoclaw", exposed))
	t.Setenv("PATH", "")
	m.check(m.Release(t.Context()))
	m.want("log", `provider create --name skillclaw --type openai --credential OPENAI_API_KEY --config OPENAI_BASE_URL=http://host.openshell.internal:30001/v1 [made-up-key]
inference set --no-verify --provider skillclaw --model skillclaw-model --timeout 90
inference set --no-verify --provider nvidia --model nemotron --timeout 90
provider delete skillclaw []
`)

	t.Setenv("PATH", m.path("bin"))
	m.check(m.Route(t.Context(), "nemoclaw", exposed))
	m.write("route", "chosen since\n")
	m.check(m.Release(t.Context()))
	m.want("route", "chosen since\n")
}
