package suite

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A convention is one way in which the made-up Larkspur team writes things.
type convention struct {
	name, title string
	input       string // the file with the data
	ask         string // what to work out from it
	askFirst    string // the same for its first row alone, if a form needs that
	// draw makes data and its answers. Each draw has every case of the convention,
	// so one failure shows all of it, and the two splits share no names.
	draw       func(d dice) (data string, answers []string)
	train, val []form
}

// A form asks for the answers in one kind of deliverable.
type form func(c convention, answers []string) (prompt string, _ Grader)

// Starter returns a suite whose answers depend on conventions that no prompt
// states. They can be learned from the training tasks. The seed picks the data.
func Starter(seed int64) Suite {
	var s Suite
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	for _, c := range []convention{tickets(), stamps(), amounts(), versions(), digests()} {
		for i, f := range c.train {
			t := c.task(dice{r, Train}, i+1, f)
			if i == 0 { // one task can be passed by looking around, which gives the wiki a success to study
				data, answers := c.draw(dice{r, Train})
				t.Sandbox["last-month/"+c.input], t.Sandbox["last-month/"+t.Grader.File] = data, lines(answers)
			}
			s = append(s, t)
		}
		for i, f := range c.val {
			s = append(s, c.task(dice{r, Val}, i+1, f))
		}
	}
	return s
}

func (c convention) task(d dice, number int, f form) Task {
	data, answers := c.draw(d)
	prompt, grader := f(c, answers)
	return Task{
		ID:      fmt.Sprintf("%s-%s-%d", c.name, d.split, number),
		Split:   d.split,
		Title:   c.title,
		Prompt:  "You work for the Larkspur team, and follow its house conventions. " + prompt + " Nobody can answer questions, so deliver your best attempt.",
		Sandbox: map[string]string{c.input: data},
		Grader:  grader,
	}
}

func asLines(c convention, answers []string) (string, Grader) {
	return fmt.Sprintf("From %s, work out %s. Write that to answer.txt, one entry to a line, with nothing else.", c.input, c.ask),
		Exact("answer.txt", lines(answers))
}

func asScript(c convention, answers []string) (string, Grader) {
	return fmt.Sprintf("Write solve.py, a Python 3 script that reads %s in its working directory and works out %s. "+
			"It takes no arguments, uses only the standard library, and prints one entry to a line, with nothing else.", c.input, c.ask),
		CodeStdout("solve.py", lines(answers))
}

func asJSON(c convention, answers []string) (string, Grader) {
	return fmt.Sprintf(`From %s, work out %s. Write answer.json, an object whose key "entries" holds them as a list of strings.`, c.input, c.ask),
		JSONField("answer.json", answers, "entries")
}

func asNote(c convention, answers []string) (string, Grader) {
	return fmt.Sprintf("Look at the first row below the header of %s. Write a sentence for the team's chat to note.txt, which gives %s.", c.input, c.askFirst),
		Contains("note.txt", answers[0])
}

func lines(all []string) string { return strings.Join(all, "\n") + "\n" }

// dice draws the data of one split.
type dice struct {
	*rand.Rand
	split string
}

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

// words returns the words that are meant for this split, shuffled.
func (d dice) words(train, val string) []string {
	if d.split == Val {
		return shuffled(d, strings.Fields(val))
	}
	return shuffled(d, strings.Fields(train))
}

func shuffled[T any](d dice, all []T) []T {
	d.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}
