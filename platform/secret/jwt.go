package secret

import "bytes"

const (
	jwtStart        = "eyJ" // {" in base64
	minJWTSignature = 20

	// sampleSignature starts the signature of jwt.io's sample, which tutorials copy.
	sampleSignature = "SflKxwRJSMeKKF2QT4fw"
)

// jwts finds signed JSON Web Tokens: a header, claims and a signature, joined by dots.
func jwts(data []byte) []Finding {
	var found []Finding
	end := 0
	// The anchor's J is rare in text; its e is not.
	for at := range after(data, "J") {
		start := at - len(jwtStart)
		if start < end || !hasPrefix(data[start:], jwtStart) || !startsWord(data, start) {
			continue
		}
		end = dotted.skip(data, start)
		parts := bytes.SplitN(data[start:end], []byte("."), 4)
		if len(parts) < 3 || !hasPrefix(parts[1], jwtStart) {
			continue
		}
		signature := parts[2]
		if len(signature) >= minJWTSignature && !hasPrefix(signature, sampleSignature) && !isPlaceholder(signature) && !isPhrase(signature) {
			found = append(found, Finding{Kind: "JSON Web Token", Start: start, End: start + len(trimPeriods(data[start:end]))})
		}
	}
	return found
}
