package nacos

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

var numberPattern = regexp.MustCompile(`^(?:v(\d{1,9})|(\d{1,9})\.(\d{1,9})\.(\d{1,9}))$`)

// parseNumber gives one part for vN, three for x.y.z, and none for anything else.
func parseNumber(number string) (parts []int) {
	for i, text := range numberPattern.FindStringSubmatch(number) {
		if n, err := strconv.Atoi(text); i > 0 && err == nil {
			parts = append(parts, n)
		}
	}
	return parts
}

// compareNumbers orders versions as Nacos does, which prefers x.y.z to vN.
func compareNumbers(a, b string) int {
	x, y := parseNumber(a), parseNumber(b)
	if len(x) != len(y) {
		return len(x) - len(y)
	}
	return slices.Compare(x, y)
}

// highest returns the highest of floor and the skill's numbers.
func (d detail) highest(floor string) string {
	for _, v := range d.Versions {
		if compareNumbers(v.Number, floor) > 0 {
			floor = v.Number
		}
	}
	return floor
}

// nextNumber follows the highest, unless the author's own number is higher still.
func nextNumber(highest, authors string) string {
	switch parts := parseNumber(highest); {
	case compareNumbers(authors, highest) > 0:
		return authors
	case len(parts) == 3:
		return fmt.Sprintf("%d.%d.%d", parts[0], parts[1], parts[2]+1)
	case len(parts) == 1:
		return fmt.Sprintf("v%d", parts[0]+1)
	}
	return "0.0.1"
}
