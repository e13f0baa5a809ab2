package suite

import (
	"fmt"
	"strconv"
	"strings"
)

func amounts() convention {
	return convention{
		name: "amounts", title: "Write amounts of money", input: "ledger.csv",
		ask:      "each amount with its currency as the team writes money, in the order of the rows",
		askFirst: "its amount and currency as the team writes money",
		draw:     drawAmounts,
		train:    []form{asLines, asJSON, asNote},
		val:      []form{asJSON, asNote},
	}
}

func money(cents int, currency string) string {
	if cents < 0 {
		return "<" + money(-cents, currency) + ">"
	}
	whole := strconv.Itoa(cents / 100)
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "_" + whole[i:]
	}
	fraction := fmt.Sprintf("%02d", cents%100)
	if fraction == "00" {
		fraction = "--"
	}
	return whole + ":" + fraction + strings.ToLower(currency)
}

func drawAmounts(d dice) (string, []string) {
	items := d.words("rent hosting travel licences repairs training", "freight insurance catering hardware postage cleaning")
	currencies := d.words("EUR USD GBP", "CHF CAD SEK")
	cases := shuffled(d, []int{
		100*d.between(10, 999) + d.between(1, 9),
		100*d.between(1000, 9999) + 10*d.between(1, 9),
		100 * d.between(10_000, 999_999),
		100*d.between(1_000_000, 9_999_999) + d.between(11, 99),
		-100*d.between(1000, 99_999) - d.between(11, 99),
		-100 * d.between(10, 999),
	})
	rows, answers := []string{"item,amount,currency"}, []string{}
	for i, cents := range cases {
		currency := currencies[i%len(currencies)]
		rows = append(rows, fmt.Sprintf("%s,%.2f,%s", items[i], float64(cents)/100, currency))
		answers = append(answers, money(cents, currency))
	}
	return lines(rows), answers
}
