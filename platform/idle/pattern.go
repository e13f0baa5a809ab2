package idle

import (
	"regexp"
	"sync"
)

// Pattern compiles at first use, so that a process which never needs it pays nothing.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
