package evolve

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"skillclaw/evolve/evidence"
	"skillclaw/evolve/ledger"
	"skillclaw/proxy/session"
	"skillclaw/syncd/store"
)

// Stored is what a space's store has of a session: the whole of it while it waits, and afterwards its finding.
type Stored struct {
	File    *session.File
	Finding *evidence.Finding
}

// Sessions lists the newest that are stored, and counts all.
func (s *Space) Sessions(ctx context.Context, most int) (newest []store.Info, all int, _ error) {
	waiting, err := s.ledger.Inbox(ctx)
	found, findErr := s.ledger.Findings(ctx)
	newest = slices.Concat(waiting, found)
	slices.SortStableFunc(newest, func(a, b store.Info) int { return b.Modified.Compare(a.Modified) })
	return newest[:min(len(newest), most)], len(newest), errors.Join(err, findErr)
}

// Session reads one that Sessions has listed. It is zero if that has gone.
func (s *Space) Session(ctx context.Context, info store.Info) (one Stored, err error) {
	switch {
	case !fs.ValidPath(info.Key):
	case strings.HasPrefix(info.Key, "sessions/"):
		one.File, err = s.ledger.Session(ctx, info)
	default:
		one.Finding, err = s.ledger.Finding(ctx, info.Key)
	}
	return one, err
}

// Outcomes says how well the skills have served.
func (s *Space) Outcomes(ctx context.Context) (ledger.Outcomes, error) { return s.ledger.Outcomes(ctx) }

// Apart returns the pairs that are never merged.
func (s *Space) Apart(ctx context.Context) (ledger.Apart, error) { return s.ledger.Apart(ctx) }

// KeepApart has no two of some skills merged.
func (s *Space) KeepApart(ctx context.Context, names []string) (err error) {
	for i, a := range names {
		for _, b := range names[:i] {
			err = errors.Join(err, s.ledger.KeepApart(ctx, a, b))
		}
	}
	return err
}
