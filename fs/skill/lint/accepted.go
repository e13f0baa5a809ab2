package lint

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"skillclaw/platform/durable"
)

const acceptedFile = "accepted-findings.json"

// Accepted holds the IDs of the findings that a user has accepted, sorted, by the skill's name.
type Accepted map[string][]string

// LoadAccepted reads what has been accepted in a home.
func LoadAccepted(home string) (Accepted, error) {
	a := Accepted{}
	return a, durable.Load(filepath.Join(home, acceptedFile), &a)
}

// Mark sets Accepted in those of a skill's findings that are.
func (a Accepted) Mark(name string, findings []Finding) {
	for i, f := range findings {
		_, findings[i].Accepted = slices.BinarySearch(a[name], f.ID)
	}
}

// Add accepts and marks those of a skill's findings that are still open, and returns their number.
func (a Accepted) Add(name string, findings []Finding) (n int) {
	for i, f := range findings {
		if f.ID != "" && f.Severity != Note && !f.Accepted {
			a[name], findings[i].Accepted = append(a[name], f.ID), true
			n++
		}
	}
	slices.Sort(a[name])
	return n
}

// Save adds these acceptances to those in a home.
func (a Accepted) Save(home string) error {
	if len(a) == 0 {
		return nil
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	path := filepath.Join(home, acceptedFile)
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	all, err := LoadAccepted(home)
	if err != nil {
		return err
	}
	for name, ids := range a {
		all[name] = slices.Compact(slices.Sorted(slices.Values(append(all[name], ids...))))
	}
	return durable.Save(path, all)
}
