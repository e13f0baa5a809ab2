package spaces

import (
	"context"
	"time"

	"skillclaw/syncd/store"
)

// Check tries the space's store and registry end to end.
func (s Space) Check(ctx context.Context) []store.Finding {
	findings := store.Diagnose(ctx, s.Store, s.Prefix)
	if s.Nacos != nil {
		start := time.Now()
		err := s.Nacos.Check(ctx)
		findings = append(findings, store.Finding{Check: "Nacos lists the skills", Err: err, Took: time.Since(start)})
	}
	return findings
}
