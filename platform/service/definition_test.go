package service

import (
	"encoding/xml"
	"slices"
	"testing"
)

// systemd reads the unit for real in test/install.
func TestAPlistKeepsEveryArgumentAsText(t *testing.T) {
	s := Service{Name: "skillclaw", Program: "/Users/A & B/<bin>/skillclaw", Dir: `/Users/"x"`, Env: map[string]string{"HOME": "</string>"}, Args: []string{"service", "run"}}
	var plist struct {
		Keys      []string `xml:"dict>key"`
		Arguments []string `xml:"dict>array>string"`
	}
	for _, s.System = range []bool{false, true} {
		plist.Keys, plist.Arguments = nil, nil
		if err := xml.Unmarshal([]byte(s.plist()), &plist); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(plist.Arguments, s.command()) || slices.Contains(plist.Keys, "UserName") != s.System {
			t.Errorf("the plist has %+v", plist)
		}
	}
	if s.Dir = "/a\nUser=root"; s.checkQuotable() == nil {
		t.Error("a line break is taken")
	}
}
