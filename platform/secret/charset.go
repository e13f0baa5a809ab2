package secret

// A charset is a set of bytes.
type charset [256]bool

const (
	lowerChars = "abcdefghijklmnopqrstuvwxyz"
	upperChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digitChars = "0123456789"
	alnumChars = lowerChars + upperChars + digitChars
)

var (
	lower      = charsOf(lowerChars)
	upper      = charsOf(upperChars)
	digit      = charsOf(digitChars)
	hex        = charsOf(digitChars + "abcdef")
	upperDigit = charsOf(upperChars + digitChars)
	alnum      = charsOf(alnumChars)
	base64Std  = charsOf(alnumChars + "+/=")
	base64URL  = charsOf(alnumChars + "-_")
	dotted     = charsOf(alnumChars + "-_.")
	blank      = charsOf(" \t")
)

func charsOf(chars string) *charset {
	var c charset
	for i := range len(chars) {
		c[chars[i]] = true
	}
	return &c
}

// skip returns the end of the run of members that starts at data[i].
func (c *charset) skip(data []byte, i int) int {
	for i < len(data) && c[data[i]] {
		i++
	}
	return i
}

// skipBack returns the start of the run of members that ends before data[i].
func (c *charset) skipBack(data []byte, i int) int {
	for i > 0 && c[data[i-1]] {
		i--
	}
	return i
}

// startsWord reports whether data[i] is not the middle of a word. An escape
// such as \n or %3D ends one, though its last character is a letter or a digit.
func startsWord(data []byte, i int) bool {
	return i == 0 || !alnum[data[i-1]] || i >= 2 && data[i-2] == '\\' || i >= 3 && data[i-3] == '%'
}
