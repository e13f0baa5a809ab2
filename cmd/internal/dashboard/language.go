package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// words has the translation of each English phrase. English has only words for names such as improve_skill.
type words map[string]string

func vocabulary(lang string) (w words) {
	if data, err := files.ReadFile(lang + ".json"); err == nil {
		_ = json.Unmarshal(data, &w) // a test reads it too
	}
	return w
}

func accepted(r *http.Request) string {
	if strings.HasPrefix(r.Header.Get("Accept-Language"), "zh") {
		return "zh"
	}
	return "en"
}

func (w words) say(phrase any, args ...any) string {
	text := cmp.Or(w[fmt.Sprint(phrase)], fmt.Sprint(phrase))
	if len(args) == 0 {
		return text
	}
	return fmt.Sprintf(text, args...)
}

// count takes a phrase such as "%s skills", whose last letter goes for one.
func (w words) count(n int, phrase string) string {
	if n == 1 && w[phrase] == "" {
		phrase = strings.TrimSuffix(phrase, "s")
	}
	return w.say(phrase, number(n))
}

func (w words) ago(t time.Time) string {
	const day = 24 * time.Hour
	switch since := time.Since(t); {
	case since < time.Minute:
		return w.say("just now")
	case since < time.Hour:
		return w.say("%d min ago", since/time.Minute)
	case since < day:
		return w.say("%d h ago", since/time.Hour)
	case since < 14*day:
		return w.say("%d d ago", since/day)
	}
	return t.Local().Format(time.DateOnly)
}

func number(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func size(bytes int64) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
	case bytes >= 1<<10:
		return fmt.Sprintf("%.1f KB", float64(bytes)/(1<<10))
	}
	return fmt.Sprint(bytes, " B")
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func clip(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// fromHome writes a path as people do.
func fromHome(path string) string {
	home, _ := os.UserHomeDir() // without one, it stays as it is
	if rest, ok := strings.CutPrefix(path, home+string(filepath.Separator)); ok && home != "" {
		return filepath.Join("~", rest)
	}
	return path
}
