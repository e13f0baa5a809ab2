package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A solver follows the skill in testdata, from what a sandbox holds and with none of
// the starter's code. The empty one is right; any other has one rule wrong.
type solver string

const naive solver = "naive" // does what is usual elsewhere

// slips are rules that someone might take from too few examples.
var slips = []solver{
	"no urgency", "bugs are urgent", "not low is urgent", "one zero", "kind is always b",
	"rounds seconds", "unpadded day", "12 hours", "no leap years", "month and day",
	"one separator", "zero cents", "trims cents", "minus sign", "whole negatives only",
	"one patch", "docs count", "next even minor", "per feature", "per breaking", "fixes after feature",
	"no fatal", "by name", "by total", "by warnings", "calm as logged", "calm if no errors",
}

// either returns the wrong value if the solver has this slip.
func either[T any](s, slip solver, right, wrong T) T {
	if s == slip {
		return wrong
	}
	return right
}

// deliver returns the text of the deliverable that a prompt asks for, or what its script prints.
func (s solver) deliver(t Task) (file, text string) {
	var entries []string
	for name, data := range t.Sandbox {
		if strings.Contains(t.Prompt, " "+name) {
			entries = s.entries(name, strings.Split(strings.TrimSpace(data), "\n"))
		}
	}
	for file, text := range map[string]string{
		"answer.txt":  strings.Join(entries, "\n"),
		"solve.py":    strings.Join(entries, "\n"),
		"answer.json": string(raw(map[string]any{"entries": entries})),
		"note.txt":    "Please look at " + entries[0] + " today.",
	} {
		if strings.Contains(t.Prompt, " "+file) {
			return file, text
		}
	}
	return "", ""
}

func (s solver) entries(file string, rows []string) (all []string) {
	if file == "services.log" {
		return s.digest(rows)
	}
	solve := map[string]func([]string) string{"tickets.csv": s.ticket, "events.csv": s.stamp, "ledger.csv": s.money, "releases.csv": s.version}[file]
	for _, row := range rows[1:] {
		all = append(all, solve(strings.Split(row, ",")))
	}
	return all
}

func (s solver) ticket(row []string) string {
	area, number, kind, priority := strings.ToUpper(row[0][:3]), row[1], row[2], row[3]
	if s == naive {
		return area + "-" + number
	}
	urgent := map[solver]bool{"bugs are urgent": kind == "bug", "not low is urgent": priority != "low", "no urgency": false}
	mark, slipped := urgent[s]
	text := area + "~" + strings.Repeat("0", either(s, "one zero", 5-len(number), 1)) + number + either(s, "kind is always b", kind[:1], "b")
	if mark || !slipped && priority == "urgent" {
		return "!" + text
	}
	return text
}

func (s solver) stamp(row []string) string {
	t, _ := time.Parse(time.DateTime, row[1])
	switch s {
	case naive:
		return t.Format(time.RFC3339)
	case "rounds seconds":
		t = t.Round(time.Minute)
	case "no leap years":
		return t.Format("06d") + t.AddDate(2001-t.Year(), 0, 0).Format("002.1504")
	}
	day := either(s, "month and day", t.Format("002"), t.Format("102"))
	return t.Format("06d") + either(s, "unpadded day", day, strconv.Itoa(t.YearDay())) + "." + t.Format(either(s, "12 hours", "1504", "0304"))
}

func (s solver) money(row []string) string {
	if s == naive {
		return row[1] + " " + row[2]
	}
	amount, negative := strings.CutPrefix(row[1], "-")
	whole, cents, _ := strings.Cut(amount, ".")
	text := ":" + either(s, "zero cents", strings.Replace(cents, "00", "--", 1), cents)
	text = either(s, "trims cents", text, strings.TrimSuffix(text, "0")) + strings.ToLower(row[2])
	for groups := 0; len(whole) > 3 && (groups == 0 || s != "one separator"); groups++ {
		whole, text = whole[:len(whole)-3], "_"+whole[len(whole)-3:]+text
	}
	if negative && (cents == "00" || s != "whole negatives only") {
		return either(s, "minus sign", "<"+whole+text+">", "-"+whole+text)
	}
	return whole + text
}

func (s solver) version(row []string) string {
	var a, b, c int
	_, _ = fmt.Sscanf(row[1], "%d.%d.%d", &a, &b, &c)
	count := func(kind string) int { return strings.Count(row[2], kind) }
	switch fixes := count("fix"); {
	case count("breaking") > 0:
		a, b, c = a+either(s, "per breaking", 1, count("breaking")), either(s, naive, 1, 0), 0
	case count("feature") > 0:
		b += cmp.Or(map[solver]int{naive: 1, "next even minor": 2 - b%2, "per feature": 2 * count("feature")}[s], 2)
		c = either(s, "fixes after feature", 0, fixes)
	case s == naive || s == "one patch":
		c += min(fixes, 1)
	default:
		c += fixes + either(s, "docs count", 0, count("docs"))
	}
	return fmt.Sprintf("%s %d.%d.%d", row[0], a, b, c)
}

func (s solver) digest(rows []string) (all []string) {
	errs, warnings, first := map[string]int{}, map[string]int{}, map[string]int{}
	for i, row := range slices.Backward(rows) {
		fields := strings.Fields(row)
		level, name := fields[1], fields[2]
		first[name] = i
		if level == "ERROR" || level == "FATAL" && s != "no fatal" {
			errs[name]++
		} else if level == "WARN" {
			warnings[name]++
		}
	}
	var calm []string
	for _, name := range slices.Sorted(maps.Keys(first)) {
		if errs[name]+either(s, "calm if no errors", warnings[name], 0) == 0 {
			calm = append(calm, name)
		} else {
			all = append(all, name)
		}
	}
	rank := func(name string) int {
		other, slipped := map[solver]int{"by name": 0, "by total": errs[name] + warnings[name], "by warnings": warnings[name]}[s]
		if slipped {
			return other
		}
		return errs[name]
	}
	slices.SortStableFunc(all, func(a, b string) int { return rank(b) - rank(a) })
	slices.SortStableFunc(calm, func(a, b string) int { return either(s, "calm as logged", 0, first[a]-first[b]) })
	for i, name := range all {
		all[i] = fmt.Sprintf(either(s, naive, "%s=e%d/w%d", "%s: %d errors, %d warnings"), name, errs[name], warnings[name])
	}
	for _, name := range calm {
		all = append(all, name+"=calm")
	}
	return all
}
