package layout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"skillclaw/fs/skill"
)

// unknown returns the versions of a skill that the log has never had, oldest first.
func (p *pass) unknown(ctx context.Context, name string) ([]record, error) {
	head, e, l := p.heads[name], p.manifest[name], p.registry.get(name)
	if p.quiet(name, l) {
		return nil, nil
	}
	logged, err := p.logged(ctx, name)
	if err != nil {
		return nil, err
	}
	records := l.records()
	if e != nil {
		records = withEntry(records, e.record(), logged)
	}
	start, after := resume(records, logged)
	// A version of ours that the log lacks was lost in a restore. Its members offer it again, knowing what it was made from.
	known := func(r record) bool { return logged[r.id()] > 0 || r.ours() && head != nil }
	fresh := slices.DeleteFunc(records[start:], known)
	if len(fresh) > 0 && (head == nil || start > 0) && skill.CheckName(name) == nil {
		if fresh, err = p.withUnlisted(ctx, name, fresh, after); err != nil {
			return nil, err
		}
	}
	return lastOfEach(slices.DeleteFunc(fresh, known)), nil
}

// quiet reports, without asking for history, that the index has nothing new on a skill.
func (p *pass) quiet(name string, l listing) bool {
	head := p.heads[name]
	if e := p.manifest[name]; e != nil && !e.record().is(head) {
		return false
	}
	latest := l.latest()
	if !latest.published() {
		return true
	}
	// If the head is there twice, a stale client pushed it again, perhaps over someone's edit.
	return latest.is(head) && !slices.ContainsFunc(l.History[:max(0, len(l.History)-1)], latest.mayRepeat)
}

// logged numbers the ids of a skill's logged versions from 1. It follows renames, as an import does.
func (p *pass) logged(ctx context.Context, name string) (map[string]int, error) {
	order, seen := map[string]int{}, map[string]bool{}
	for n := 1; p.heads[name] != nil && !seen[name]; name = p.heads[name].MovedTo {
		seen[name] = true
		history, err := p.History(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, change := range history {
			for _, id := range idsOf(change.Files, change.Source) {
				order[id] = n
			}
			n++
		}
	}
	return order, nil
}

// withEntry adds the manifest's version to the registry's, if they lack it. An
// unknown one is news, and goes last. A known one goes before any of its
// number, which may have been pushed at the same moment.
func withEntry(records []record, entry record, logged map[string]int) []record {
	id := entry.id()
	if slices.ContainsFunc(records, func(r record) bool { return r.id() == id }) {
		return records
	}
	at := slices.IndexFunc(records, func(r record) bool { return r.Version >= entry.Version })
	if at < 0 || logged[id] == 0 {
		at = len(records)
	}
	return slices.Insert(records, at, entry)
}

// resume returns the index after the record that was logged last, and that
// record's number. It is not simply the last known record, since a client that
// has not pulled pushes its old copy, and would hide the versions before that.
func resume(records []record, logged map[string]int) (start, after int) {
	newest := 0
	for i, r := range records {
		if n := logged[r.id()]; n > newest {
			newest, start, after = n, i+1, r.Version
		}
	}
	return start, after
}

// withUnlisted fills the gaps between a number and the last record from the
// stored copies. The registry forgets old versions, and loses any when it is overwritten.
func (p *pass) withUnlisted(ctx context.Context, name string, records []record, after int) ([]record, error) {
	last, listed := records[len(records)-1], map[int]bool{}
	if last.Version-after <= len(records) {
		return records, nil
	}
	for _, r := range records {
		listed[r.Version] = true
	}
	objects, err := p.store.List(ctx, p.copies(name))
	if err != nil {
		return nil, err
	}
	records = records[:len(records)-1]
	for _, object := range objects {
		n := p.copyNumber(name, object.Key)
		if n <= after || n >= last.Version || listed[n] || object.Key != p.copyOf(name, n).bundleKey() {
			continue
		}
		b, err := p.readBundle(ctx, p.copyOf(name, n))
		if err != nil {
			return nil, err
		}
		if r := (record{Version: n, Time: object.Modified.Format(time.RFC3339Nano), bundle: b}); r.published() {
			records = append(records, r)
		}
	}
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(a.Version, b.Version) })
	return append(records, last), nil
}

// lastOfEach drops all but the last of equal versions. The log imports each
// once, and a history that returns to an earlier version must end there.
func lastOfEach(records []record) (kept []record) {
	seen := map[string]bool{}
	for _, r := range slices.Backward(records) {
		if id := r.id(); !seen[id] {
			seen[id], kept = true, append(kept, r)
		}
	}
	slices.Reverse(kept)
	return kept
}
