package ledger

import "context"

// pairOf names two skills, in either order.
func pairOf(a, b string) string { return min(hashed(a), hashed(b)) + "_" + max(hashed(a), hashed(b)) }

// Apart has the pairs of skills that a person has said are not copies.
type Apart map[string]bool

// Has reports whether two are such a pair.
func (apart Apart) Has(a, b string) bool { return apart[pairOf(a, b)] }

// Apart reads them.
func (l Ledger) Apart(ctx context.Context) (Apart, error) {
	objects, err := l.list(ctx, apartDir)
	apart := Apart{}
	for _, o := range objects {
		apart[o.Key] = true
	}
	return apart, err
}

// KeepApart adds a pair.
func (l Ledger) KeepApart(ctx context.Context, a, b string) error {
	return l.put(ctx, apartDir+pairOf(a, b), struct{}{})
}
