package secret

import "bytes"

const (
	pemBegin  = "-----BEGIN "
	pemEnd    = "-----END "
	pemDashes = "-----"

	minKeyLine = 40  // a shorter run of base64 may be a word or a path
	minKeyBody = 64  // an Ed25519 key, the shortest in use
	maxKeyGap  = 256 // room for headers, quoting and the short last line
)

var pemLabel = charsOf(upperChars + digitChars + " ")

// privateKeys finds PEM and PGP private keys that have a body, however their
// lines are indented, quoted or escaped, and even when their end is cut off.
func privateKeys(data []byte, d doubt) []Finding {
	var found []Finding
	for label := range after(data, pemBegin) {
		labelEnd := pemLabel.skip(data, label)
		if !bytes.Contains(data[label:labelEnd], []byte("PRIVATE KEY")) || !hasPrefix(data[labelEnd:], pemDashes) {
			continue
		}
		body := labelEnd + len(pemDashes)
		if size, end := keyBody(data, body); size >= minKeyBody || d == wary && end > body {
			found = append(found, Finding{Kind: "private key", Start: label - len(pemBegin), End: end})
		}
	}
	return found
}

// keyBody returns how much key material follows data[start], and where the block ends.
func keyBody(data []byte, start int) (size, end int) {
	end = start
	for i := start; i < len(data) && i-end < maxKeyGap && !hasPrefix(data[i:], pemBegin); {
		if hasPrefix(data[i:], pemEnd) {
			labelEnd := pemLabel.skip(data, i+len(pemEnd))
			if hasPrefix(data[labelEnd:], pemDashes) {
				labelEnd += len(pemDashes)
			}
			return size, labelEnd
		}
		line := data[i:base64Std.skip(data, i)]
		if len(line) >= minKeyLine && !isPlaceholder(line) && !isWordy(line) {
			size, end = size+len(line), i+len(line)
		}
		i += max(len(line), 1)
	}
	return size, end
}
