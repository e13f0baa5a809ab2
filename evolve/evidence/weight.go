package evidence

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Enough is the strength at which lessons may change a skill: one fix that was seen to work,
// two agents or machines that stumbled alike, or three failures with no cure yet.
const Enough = 1.0

const (
	confirmedWeight = 2.0
	stumbleWeight   = 0.6
	openWeight      = 0.4
	halfLife        = 14 * 24 * time.Hour
)

// Item is one lesson of a finding.
type Item struct {
	Lesson
	ID     string
	From   *Finding
	Weight float64 // set by Weigh
}

// Items returns the finding's lessons.
func (f *Finding) Items() (items []Item) {
	for i, l := range f.Lessons {
		items = append(items, Item{Lesson: l, ID: fmt.Sprintf("%s/%d", f.ID, i), From: f})
	}
	return items
}

// Weigh returns the items that count, newest first. Age is counted from the latest session
// on their subject, so that evidence fades only as newer evidence comes.
func Weigh(items []Item, latest time.Time) (weighed []Item) {
	troubled := map[string]bool{}
	for _, item := range items {
		if item.Fault == OfEnvironment {
			troubled[item.From.User] = true
		}
	}
	for _, item := range items {
		switch {
		case item.Fault == OfEnvironment && len(troubled) < 2:
			continue // one person's machine says nothing of anyone else's
		case item.Fault == OfEnvironment || item.Fault == OfAgent:
			item.Weight = stumbleWeight
		case item.Confirmed:
			item.Weight = confirmedWeight
		default:
			item.Weight = openWeight
		}
		item.Weight *= math.Exp2(-max(latest.Sub(item.From.Time).Hours(), 0) / halfLife.Hours())
		weighed = append(weighed, item)
	}
	slices.SortStableFunc(weighed, func(a, b Item) int { return b.From.Time.Compare(a.From.Time) })
	return weighed
}

// Strength adds up weighed items. A conversation counts once.
func Strength(items []Item) (strength float64) {
	best := map[string]float64{}
	for _, item := range items {
		c := Conversation(item.ID)
		strength += max(item.Weight-best[c], 0)
		best[c] = max(best[c], item.Weight)
	}
	return strength
}

// List numbers weighed items from 1, for a model.
func List(items []Item) string {
	var out strings.Builder
	for i, item := range items {
		opened := ""
		if item.Skill == "" {
			opened = ", no skill for it was opened"
		}
		fmt.Fprintf(&out, "Lesson %d: %s, weight %.1f%s\n  Task: %s\n%s", i+1, item.From.Time.UTC().Format(time.DateOnly), item.Weight, opened, indent(item.From.Task), item.notes())
	}
	return out.String()
}
