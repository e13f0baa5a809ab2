package daemon

import (
	_ "embed"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"text/template"

	"skillclaw/platform/config"
	"skillclaw/syncd"
)

//go:embed finder.md
var finderText string

// view says how much of the library a folder lists, by the configuration in use.
func (d *Daemon) view(f *served) syncd.View {
	cfg := d.setup.Load().config
	v := syncd.View{MaxListed: cfg.Mount.MaxListed, Shelf: f.shelf, Finder: d.finder(f)}
	if v.MaxListed == config.DefaultMaxListed {
		v.Catalog = f.agent.Catalog
	}
	for _, configured := range cfg.Mount.Folders {
		if path, err := d.resolve(configured.Path); err == nil && path == f.Path() {
			v.Include, v.Exclude = append(v.Include, configured.Include...), append(v.Exclude, configured.Exclude...)
		}
	}
	return v
}

// finder returns the built-in skill for a folder. It names this program in full, which an agent's PATH may lack.
func (d *Daemon) finder(f *served) []byte {
	command := "skillclaw"
	if self, err := os.Executable(); err == nil {
		command = shellQuote(self)
	}
	if home, _ := os.UserHomeDir(); d.opts.Home != filepath.Join(home, ".skillclaw") && runtime.GOOS != "windows" {
		command = "SKILLCLAW_HOME=" + shellQuote(d.opts.Home) + " " + command
	}
	var doc strings.Builder
	page := template.Must(template.New("").Funcs(template.FuncMap{"quote": shellQuote}).Parse(finderText))
	_ = page.Execute(&doc, map[string]any{"Command": command, "Folder": f.Path(), "Mounted": f.mount != nil}) // it has all that it names
	return []byte(doc.String())
}

func shellQuote(path string) string {
	path = filepath.ToSlash(path)
	if !strings.ContainsAny(path, " \t\n'\"`$&|;<>()*?[]{}#!\\~") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
