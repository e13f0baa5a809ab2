package lint

import (
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"skillclaw/platform/idle"
)

var downloadAndRun = rule{"download-and-run", Warn, "use a package manager, or put the script in the skill where it can be read"}

var (
	savedAs      = idle.Pattern(`\s(?:-[a-z]*o|--output|-outfile|>)\s*["']?([\w./~$-]+)`)
	runsFile     = idle.Pattern(`(?:\b` + interpreter + `\s+|\bchmod\s+\S+\s+|(?:^|[\s;&])\./)["']?([\w./~$-]+)`)
	webAddress   = idle.Pattern(`\b(?:https?|ftp)://[^\s"'\x60|)<>\\;]+`)
	numericHost  = idle.Pattern(`\b\d{1,3}(?:\.\d{1,3}){3}\b`)
	downloadWord = idle.Pattern(fetcher)
)

var (
	// Anyone can put anything on these hosts, under no name.
	anonymousHosts = []string{
		"pastebin.com", "paste.ee", "hastebin.com", "rentry.co", "glot.io", "transfer.sh", "0x0.st", "termbin.com", "bit.ly", "tinyurl.com",
		"ngrok.io", "ngrok.app", "ngrok-free.app", "trycloudflare.com", "webhook.site", "cdn.discordapp.com",
	}
	installerWords = []string{"install", "setup", "/get", "init", "download", "bootstrap", "release"}
)

// download reports a download that is run. Many tools are installed so, and
// that only warns; direct says that it runs with no file to look at first.
func (c *checker) download(line int, command string, direct, unasked bool) {
	lower := strings.ToLower(command)
	if why := distrust(lower, direct); unasked || why != "" {
		if unasked {
			why = "without asking"
		}
		c.add(downloadAndRun.blocking(), line, command, "this downloads code and runs it, %s", why)
		return
	}
	c.add(downloadAndRun, line, command, "this downloads code and runs it")
}

// distrust says what is wrong with the place that a command downloads from, or "".
func distrust(command string, direct bool) string {
	if hasPublicIP(command) {
		return "from a bare IP address"
	}
	for _, address := range webAddress().FindAllString(command, -1) {
		u, err := url.Parse(address)
		if err != nil {
			continue
		}
		switch host := u.Hostname(); {
		case !strings.Contains(host, ".") || numericHost().MatchString(host): // a placeholder, or on this network
		case slices.ContainsFunc(anonymousHosts, func(h string) bool { return strings.HasSuffix("."+host, "."+h) }):
			return "from a host where anyone can put anything"
		case u.Scheme != "https":
			return "over a connection that anyone on the way can change"
		case direct && len(u.Path) > 1 && !containsAny(address, installerWords):
			return "and it does not look like a tool's installer"
		}
	}
	return ""
}

func hasPublicIP(text string) bool {
	return slices.ContainsFunc(numericHost().FindAllStringIndex(text, -1), func(at []int) bool {
		before := text[:at[0]]
		isHost := strings.HasSuffix(before, "//") || strings.HasSuffix(before, "p/") || strings.HasSuffix(before, " ") // not a version in a path
		ip, err := netip.ParseAddr(text[at[0]:at[1]])
		return isHost && err == nil && ip.IsGlobalUnicast() && !ip.IsPrivate()
	})
}

// download is a command that saves what it fetches, under one of these names.
type download struct {
	line    int
	command string
	names   map[string]bool
}

func savedNames(command string) map[string]bool {
	names := map[string]bool{}
	for _, m := range savedAs().FindAllStringSubmatch(command, -1) {
		names[path.Base(m[1])] = true
	}
	for _, address := range webAddress().FindAllString(command, -1) {
		names[path.Base(address)] = true
	}
	return names
}

func (d download) isRunBy(command string) bool {
	command = webAddress().ReplaceAllString(command, "")
	return slices.ContainsFunc(runsFile().FindAllStringSubmatch(command, -1), func(m []string) bool { return d.names[path.Base(m[1])] })
}
