//go:build unix

package service

import (
	"encoding/xml"
	"os"
	"regexp"
	"runtime"
	"strings"
)

var (
	execStart  = regexp.MustCompile(`(?m)^ExecStart=.*`)
	quotedWord = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|([^\s"]+)`)
)

// storedCommand reads back what unit or plist wrote, with any words that were added by hand.
func (s Service) storedCommand() (command []string, err error) {
	text, err := os.ReadFile(s.Path())
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == "darwin" {
		var plist struct {
			Arguments []string `xml:"dict>array>string"`
		}
		err := xml.Unmarshal(text, &plist)
		return plist.Arguments, err
	}
	unquote := strings.NewReplacer(`\\`, `\`, `\"`, `"`, "%%", "%", "$$", "$")
	line := strings.TrimPrefix(execStart.FindString(string(text)), "ExecStart=")
	for _, word := range quotedWord.FindAllStringSubmatch(line, -1) {
		command = append(command, unquote.Replace(word[1]+word[2]))
	}
	return command, nil
}
