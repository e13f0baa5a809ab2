//go:build linux

package rig

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// Steps is the number of numbered lines in the body of a Skill.
const Steps = 12

// Skill returns a valid SKILL.md. Every line is derived from the name, so that
// two skills never look like copies of each other.
func Skill(name string) string { return SkillAbout(name, name) }

// SkillAbout is Skill with text derived from a topic, for unrelated skills of one name.
func SkillAbout(name, topic string) string {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(topic))))
	var b strings.Builder
	fmt.Fprintf(&b, "---\nname: %s\ndescription: %s\n---\n", name, sentence(random))
	for step := 1; step <= Steps; step++ {
		fmt.Fprintf(&b, "%d. %s\n", step, sentence(random))
	}
	return b.String()
}

// WithStep returns a skill's text with one numbered line rewritten.
func WithStep(text string, step int, words string) string {
	line := regexp.MustCompile(fmt.Sprintf(`(?m)^%d\. .*$`, step))
	if !line.MatchString(text) {
		panic(fmt.Sprintf("no step %d in %q", step, text))
	}
	return line.ReplaceAllLiteralString(text, fmt.Sprintf("%d. %s", step, words))
}

// sentence makes up pronounceable words, which no scanner takes for a secret.
func sentence(random *rand.Rand) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	words := make([]string, 8)
	for i := range words {
		for range 3 {
			words[i] += string([]byte{consonants[random.IntN(len(consonants))], vowels[random.IntN(len(vowels))]})
		}
	}
	return strings.Join(words, " ") + "."
}
