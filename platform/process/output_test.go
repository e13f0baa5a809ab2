package process

import (
	"fmt"
	"testing"
)

func TestOutputKeepsBothEnds(t *testing.T) {
	out := Output{Limit: 8}
	fmt.Fprint(&out, "abcdef")
	if got := out.String(); got != "abcdef" {
		t.Errorf("within the limit: %q", got)
	}
	fmt.Fprint(&out, "ghijklmn")
	fmt.Fprint(&out, "op")
	if got := out.String(); got != "abcd\n[8 bytes left out]\nmnop" {
		t.Errorf("over the limit: %q", got)
	}
}
