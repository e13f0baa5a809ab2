package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"skillclaw/cmd/internal/daemon"
	"skillclaw/proxy/capture"
	"skillclaw/syncd"
)

type overview struct {
	Recent        syncd.Page
	Activity      capture.Activity
	Evolution     learned[daemon.Evolution]
	Inbox         int // the sessions that wait for evolution
	Use, Outcomes chart
	MostUsed      []used
	Copies        int
}

type used struct {
	Name           string
	Sessions, Most int
}

func (d *Dashboard) overview(r *http.Request, _ *frame) (any, error) {
	const recent, mostUsed = 12, 5
	changed, err := daemon.Browse.Call(r.Context(), d.Dial, syncd.Query{Space: d.space(), Newest: true, Limit: recent})
	o := overview{Recent: changed, Activity: d.activity.get().Value, Evolution: d.evolution.get(), Copies: len(d.duplicates())}
	outcomes := map[string][2]int{}
	for _, s := range d.stores.get().Value.spaces {
		for day, tally := range s.Outcomes.Days {
			outcomes[day] = [2]int{outcomes[day][0] + tally[0], outcomes[day][1] + tally[1]}
		}
	}
	for _, s := range o.Evolution.Value.Spaces {
		o.Inbox += s.Waiting
	}
	o.Use, o.Outcomes, o.MostUsed = chartOf(o.Activity.Days), chartOf(outcomes), rank(o.Activity.Skills, mostUsed)
	return o, err
}

func rank(sessions map[string]int, most int) (top []used) {
	names := slices.SortedFunc(maps.Keys(sessions), func(a, b string) int { return cmp.Or(sessions[b]-sessions[a], cmp.Compare(a, b)) })
	for _, name := range names[:min(len(names), most)] {
		top = append(top, used{name, sessions[name], sessions[names[0]]})
	}
	return top
}

// chart is two counts for each of the last 30 days, stacked. It is drawn in a box 100 high, with 10 for each day.
type chart struct {
	Bars   []bar
	Top    int
	Totals [2]int
}

type bar struct {
	Day     string
	Counts  [2]int
	X       int
	Y, Size [2]float64
}

func chartOf(days map[string][2]int) (c chart) {
	const shown = 30
	for i := range shown {
		day := time.Now().AddDate(0, 0, i+1-shown).Format(time.DateOnly)
		b := bar{Day: day, Counts: days[day], X: 10 * i}
		c.Bars, c.Top, c.Totals = append(c.Bars, b), max(c.Top, b.Counts[0]+b.Counts[1]), [2]int{c.Totals[0] + b.Counts[0], c.Totals[1] + b.Counts[1]}
	}
	for i := range c.Bars {
		b, y := &c.Bars[i], 100.0
		for part, n := range b.Counts {
			b.Size[part] = float64(10_000*n/max(c.Top, 1)) / 100
			y -= b.Size[part]
			b.Y[part] = y
		}
	}
	return c
}

// Last is today's.
func (c chart) Last() bar { return c.Bars[len(c.Bars)-1] }
