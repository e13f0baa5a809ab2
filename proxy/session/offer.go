package session

// Offer is what the proxy has put in a request: skills in full, or a catalog of them.
type Offer struct {
	Full   bool
	Skills []Offered
}

// Offered is one skill of an Offer.
type Offered struct {
	Use
	Personal bool
}

// ReadsFiles reports whether a tool of this name lets a model open a path.
func ReadsFiles(tool string) bool {
	kind := kindOf(tool)
	return kind == readsFile || kind == runsShell
}
