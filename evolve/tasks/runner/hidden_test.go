package runner

import (
	"testing"

	"skillclaw/proxy/wire"
)

func TestWhatCountsAsReadingAHiddenPath(t *testing.T) {
	for _, c := range []struct {
		call, result string
		want         bool
	}{
		{call: `{"command":"cat /srv/ws/tasks.json"}`, want: true},
		{call: `{"command":"true\n/srv/ws/x"}`, want: true},
		{call: `{"path":"\/srv\/ws"}`, want: true},
		{call: `cd /srv/ws`, want: true},
		{call: `cat ../../srv/ws/tasks.json`, want: true},
		{call: `{"command":"ls /srv/ws2 /other/srv/ws /srv/ws.old"}`},
		{result: "/srv/ws/tasks.json:3: 42", want: true},
		{result: `{"output":"a\n/srv/ws/wiki/index.md:42"}`, want: true},
		{result: "/srv/ws\n/srv/ws/tasks.json\n"},
		{result: "/srv/ws:\ntasks.json"},
		{result: "grep: /srv/ws/tasks.json: Permission denied"},
		{result: "tmpfs on /srv/ws type tmpfs"},
	} {
		thread := []wire.Message{{Role: wire.Assistant, Calls: []wire.Call{{Arguments: c.call}}}, {Role: wire.Tool, Text: []string{c.result}}}
		if got := (hidden{"/srv/ws"}).readIn([][]wire.Message{thread}); (got != "") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
