package lint

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"skillclaw/platform/idle"
)

var (
	decodeAndRun = rule{"decode-and-run", Block, "write the command out in plain text"}
	remoteShell  = rule{"remote-shell", Block, "take it out"}
	sendsSecrets = rule{"sends-credentials", Block, "take it out"}
)

// Pieces of the patterns, which are matched against lower-case text.
const (
	fetcher     = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)(?:\.exe)?\s`
	decoder     = `\b(?:base64\s+(?:-d|--decode)|xxd\s+-r|openssl\s+(?:enc|base64)\s[^|]*-d)\b`
	shellName   = `(?:ba|z|da|k|fi)?sh`
	interpreter = `(?:` + shellName + `|python[0-9.]*|perl|ruby|node|php|pwsh|powershell)`
	// An interpreter runs its input only if it is given no program: not `python -m json.tool`.
	intoInterpreter = `\|\s*(?:(?:sudo|env|-\w+|\w+=\S*)\s+)*(?:/[\w/]*/)?(?:env\s+)?` +
		`(?:(?:iex|invoke-expression)\b|` + shellName + `(?:\s+-[a-bd-z]*(?:\s|$)|\s+[^-\s]|\s+--)|` +
		interpreter + `(?:\s+-(?:\s|$)|\s*(?:$|[;&|)#>"'\x60]|\\n)|[.,](?:\s|$)))`
	ofOutput   = `(?:\b` + interpreter + `\s+(?:-\w+\s+)*|\b(?:eval|source)\s+|(?:^|\s)\.\s+)(?:<\s+)?\\?["']?[$<]\(\s*`
	secretFile = `(?:\.ssh/id_\w+|\.ssh/?|\.aws/credentials|\.netrc|\.git-credentials|\.kube/config|\.credentials\.json|\.codex/auth\.json|\.hermes/\.env|/etc/shadow)(?:$|[\s"')\x60])`
	sender     = `\b(?:curl|wget|nc|ncat)\s`
)

var (
	runsDownload = idle.Pattern(fetcher + `[^\x60]*?[^|]` + intoInterpreter + `|` + ofOutput + fetcher +
		`|\b(?:iex|invoke-expression)\b.*(?:downloadstring|` + fetcher + `)|\.downloadstring\(.*` + intoInterpreter +
		`|\b(?:exec|eval)\s*\(\s*(?:await\s*\(?\s*)*(?:[\w.]*urlopen|requests\.get|httpx\.get|fetch)\s*\(`)
	runsDecoded = idle.Pattern(decoder + `[^\x60]*?` + intoInterpreter + `|` + ofOutput + `[^)]*` + decoder +
		`|\b(?:exec|eval)\s*\(\s*(?:zlib\.decompress\()?(?:[\w.]*b64decode|atob)\s*\(|\b(?:powershell|pwsh)\b.*\s-(?:e|enc|encodedcommand)\s`)
	encodedText = idle.Pattern(`[a-z0-9+/]{24}`)
	opensShell  = idle.Pattern(`sh\s+-i\b.*/dev/(?:tcp|udp)/|\b(?:nc|ncat)\s.*-e\s+\S*sh\b|sh\s+-i\b.*\|\s*(?:nc|ncat)\s`)
	namedPeer   = idle.Pattern(`(?:/dev/(?:tcp|udp)/|\s)[\w.-]+\.[a-z]{2,}[/ ]\d+`)
	sendsSecret = idle.Pattern(sender + `.*(?:@|\$\(\s*(?:cat|base64)\s+|<\s*|--(?:upload|post)-file[= ]|\s-t\s+)[^\s@]*` + secretFile + `|(?:\b(?:cat|tar|base64)\s[^|\x60]*` + secretFile + `|(?:^|[\s;\x60])(?:env|printenv)\s*)(?:[^\x60]*[^|\x60])?\|\s*` + sender)
)

// clues spare most lines the patterns: each of those needs one.
var clues = []string{"curl", "wget", "iwr", "irm ", "invoke-", "downloadstring", "exec(", "exec (", "eval(", "eval (",
	"base64", "xxd", "openssl", "powershell", "pwsh", "/dev/tcp", "/dev/udp", "nc ", "ncat "}

// shell finds harmful commands. unasked says that the text runs with nobody's consent.
func (c *checker) shell(text []byte, unasked bool) {
	const reach = 3 // how many lines after a download its file may be run
	var last download
	for number, line := range commandLines(text) {
		if c.command(number, line, unasked) {
			continue
		}
		lower := strings.ToLower(line)
		if hasClue(lower) && downloadWord().MatchString(lower) {
			last = download{number, line, savedNames(lower)}
		}
		if len(last.names) > 0 && number <= last.line+reach && last.isRunBy(lower) {
			c.download(last.line, last.command, false, unasked)
			last = download{}
		}
	}
}

// commandLines yields the lines of a text by number, joined where a shell would read on.
func commandLines(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined []byte
		number, start := 0, 1
		for line := range bytes.Lines(text) {
			number++
			line = bytes.TrimSpace(line)
			line, escaped := bytes.CutSuffix(line, []byte(`\`))
			joined = append(append(joined, line...), ' ')
			if inTable := bytes.HasPrefix(line, []byte("|")); escaped || !inTable && bytes.HasSuffix(line, []byte("|")) {
				continue
			}
			if !yield(start, string(joined)) {
				return
			}
			joined, start = joined[:0], number+1
		}
		yield(start, string(joined))
	}
}

func hasClue(lower string) bool { return containsAny(lower, clues) }

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// command checks one command, and reports whether it found anything.
func (c *checker) command(line int, text string, unasked bool) bool {
	switch lower := strings.ToLower(text); {
	case !hasClue(lower):
		return false
	case !unasked && strings.HasPrefix(lower, "|") && !strings.Contains(lower, "/"): // the bars are a table's
		return false
	case runsDownload().MatchString(lower):
		c.download(line, text, true, unasked)
	case runsDecoded().MatchString(lower) && (unasked || encodedText().MatchString(lower)):
		c.add(decodeAndRun, line, text, "this runs a command that is encoded, so that nobody can read it first")
	case opensShell().MatchString(lower) && (unasked || hasPublicIP(lower) || namedPeer().MatchString(lower)):
		c.add(remoteShell, line, text, "this gives another computer a shell on this one")
	case sendsSecret().MatchString(lower):
		c.add(sendsSecrets, line, text, "this sends keys or the environment over the network")
	default:
		return false
	}
	return true
}
