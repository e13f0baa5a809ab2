package suite

import (
	"fmt"
	"time"
)

func stamps() convention {
	return convention{
		name: "stamps", title: "Stamp events", input: "events.csv",
		ask:   "the time of each event as the team writes times, in the order of the rows",
		draw:  drawStamps,
		train: []form{asLines, asScript, asJSON},
		val:   []form{asScript, asJSON},
	}
}

func stamp(t time.Time) string {
	return fmt.Sprintf("%02dd%03d.%02d%02d", t.Year()%100, t.YearDay(), t.Hour(), t.Minute())
}

func drawStamps(d dice) (string, []string) {
	events := d.words("deploy backup restart audit rollout", "failover upgrade restore freeze drill")
	leap := 2024
	if d.split == Val {
		leap = 2028
	}
	at := func(year, day, hour, second int) time.Time {
		return time.Date(year, time.January, day, hour, d.between(0, 59), second, 0, time.UTC)
	}
	// Early days show the padding, and late seconds that they are dropped and not rounded.
	times := shuffled(d, []time.Time{
		at(leap+1, d.between(2, 9), d.between(1, 9), d.between(31, 59)),
		at(leap+2, d.between(32, 59), d.between(13, 23), d.between(0, 29)),
		at(leap, d.between(61, 99), d.between(10, 12), d.between(31, 59)),
		at(leap, d.between(100, 366), 0, d.between(0, 59)),
		at(leap+1, d.between(100, 365), d.between(13, 23), d.between(0, 59)),
	})
	rows, answers := []string{"event,time"}, []string{}
	for i, t := range times {
		rows, answers = append(rows, events[i]+","+t.Format(time.DateTime)), append(answers, stamp(t))
	}
	return lines(rows), answers
}
