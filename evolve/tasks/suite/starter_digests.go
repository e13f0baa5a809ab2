package suite

import (
	"fmt"
	"slices"
	"time"
)

func digests() convention {
	return convention{
		name: "digests", title: "Digest a log", input: "services.log",
		ask:   "the digest that the team makes of such a log",
		draw:  drawDigests,
		train: []form{asLines, asScript, asLines},
		val:   []form{asLines, asScript},
	}
}

func drawDigests(d dice) (string, []string) {
	names := d.words("auth cart feed mail queue sync web", "api cron geo index media push vault")
	loud, quiet := names[:4], names[4:4+d.between(2, 3)]
	slices.Sort(loud)
	slices.Sort(quiet)
	// Most errors first. That is not the order of names, warnings or totals, and there is no tie.
	cases := []struct {
		name                    string
		fatal, errors, warnings int
	}{
		{loud[2], 2, d.between(2, 3), 1},
		{loud[0], 0, 3, d.between(4, 5)},
		{loud[3], 1, d.between(0, 1), 0},
		{loud[1], 0, 0, d.between(2, 3)},
	}
	var entries, answers []string
	add := func(name, level string, count int) {
		for range count {
			entries = append(entries, fmt.Sprintf("%s %s request %d", level, name, d.between(1000, 9999)))
		}
	}
	for _, c := range cases {
		add(c.name, "FATAL", c.fatal)
		add(c.name, "ERROR", c.errors)
		add(c.name, "WARN", c.warnings)
		add(c.name, "INFO", d.between(0, 2))
		answers = append(answers, fmt.Sprintf("%s=e%d/w%d", c.name, c.fatal+c.errors, c.warnings))
	}
	for _, name := range quiet {
		add(name, "INFO", 2)
		answers = append(answers, name+"=calm")
	}
	// The last quiet service speaks first, so their order can't be taken for that of the log.
	slices.Reverse(entries)
	shuffled(d, entries[1:])
	at := time.Time{}.Add(time.Duration(d.between(6, 20)) * time.Hour)
	for i, entry := range entries {
		at = at.Add(time.Duration(d.between(1, 90)) * time.Second)
		entries[i] = at.Format(time.TimeOnly) + " " + entry
	}
	return lines(entries), answers
}
