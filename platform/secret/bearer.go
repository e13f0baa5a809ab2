package secret

var bearerChars = charsOf(alnumChars + "-._~+/=|%")

// bearerTokens finds the token in "Bearer token", in a header or anywhere else.
func bearerTokens(data []byte, d doubt) []Finding {
	var found []Finding
	for _, scheme := range []string{"Bearer ", "bearer ", "BEARER "} {
		for at := range after(data, scheme) {
			start := blank.skip(data, at)
			token := trimPeriods(data[start:bearerChars.skip(data, start)])
			if len(token) >= minAssignedToken && (d == wary && hasDigit(token) || isRandom(token)) {
				found = append(found, Finding{Kind: "bearer token", Start: start, End: start + len(token)})
			}
		}
	}
	return found
}
