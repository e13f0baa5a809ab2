package translate

import (
	"encoding/base64"
	"image"
	_ "image/gif" // for the sizes of images
	_ "image/jpeg"
	_ "image/png"
	"strings"
	"unicode/utf8"
)

// Estimates, for count_tokens and for servers that report no usage. Agents decide by them when to compact.
const (
	tokensPerMessage = 4
	pixelsPerToken   = 750  // Anthropic's rule
	maxImageTokens   = 1600 // larger images are scaled down
	fileBytesPerText = 50   // of base64, for each token that a PDF yields
)

func (p *prompt) tokens() int {
	n := partTokens(p.system)
	for _, f := range p.tools.offered {
		n += tokensPerMessage + textTokens(f.Name) + textTokens(f.Description) + textTokens(string(f.Parameters))
	}
	for _, t := range p.turns {
		n += partTokens(t.said) + partTokens(t.told) + textTokens(t.thought.text)
		for _, c := range t.calls {
			n += tokensPerMessage + textTokens(c.Function.Name) + textTokens(c.Function.Arguments)
		}
		for _, m := range t.results {
			text, _ := m.Content.(string)
			n += tokensPerMessage + textTokens(text)
		}
	}
	return n
}

func partTokens(parts []part) (n int) {
	for _, p := range parts {
		switch p.Type {
		case textPart:
			n += tokensPerMessage + textTokens(p.Text)
		case imagePart:
			n += imageTokens(p.Image.URL)
		case filePart:
			n += max(maxImageTokens, len(p.File.Data)/fileBytesPerText)
		}
	}
	return n
}

// textTokens counts four ASCII characters to a token, two of other alphabets, and one of Chinese and the like.
func textTokens(text string) int {
	quarters := 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			quarters++
		case r < 0x800:
			quarters += 2
		default:
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}

func imageTokens(url string) int {
	_, data, _ := strings.Cut(url, ";base64,")
	size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	if err != nil {
		return maxImageTokens
	}
	return int(min(int64(size.Width)*int64(size.Height)/pixelsPerToken+1, maxImageTokens))
}
