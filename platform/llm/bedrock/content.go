package bedrock

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

// blocks restates content. What Bedrock can't take becomes a note: a refusal would end the
// conversation for good, since every later request has the same part.
func (c *conversation) blocks(parts []part) (blocks []types.ContentBlock) {
	for _, p := range parts {
		switch p.Type {
		case "image_url":
			blocks = append(blocks, c.attach(p.ImageURL.URL)...)
		case "file":
			blocks = append(blocks, c.attach(p.File.Data)...)
		case "", "text", "refusal":
			if words := cmp.Or(p.Text, p.Refusal); !blank(words) {
				blocks = append(blocks, text(words))
			}
		default:
			blocks = append(blocks, leftOut(p.Type))
		}
	}
	return blocks
}

// attach returns the image or PDF in a data URL. It goes by the bytes, as Bedrock does, and not by their label.
func (c *conversation) attach(url string) []types.ContentBlock {
	if strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") {
		return []types.ContentBlock{leftOut("the image at " + url)} // Bedrock fetches nothing, and neither do we
	}
	data, err := base64.StdEncoding.DecodeString(url[strings.IndexByte(url, ',')+1:])
	kind := http.DetectContentType(data)
	format := types.ImageFormat(strings.TrimPrefix(kind, "image/"))
	switch {
	case err != nil:
	case slices.Contains(format.Values(), format):
		return []types.ContentBlock{&types.ContentBlockMemberImage{Value: types.ImageBlock{Format: format, Source: &types.ImageSourceMemberBytes{Value: data}}}}
	case kind == "application/pdf":
		// Each document needs a name of its own, and some text beside it.
		c.documents++
		name := fmt.Sprint("Document ", c.documents)
		return []types.ContentBlock{text(name + ":"), &types.ContentBlockMemberDocument{Value: types.DocumentBlock{
			Name: &name, Format: types.DocumentFormatPdf, Source: &types.DocumentSourceMemberBytes{Value: data},
		}}}
	}
	return []types.ContentBlock{leftOut("an attachment")}
}

func leftOut(what string) types.ContentBlock {
	return text("[Left out, because Bedrock can't take it: " + what + "]")
}

// inResult restates one of the blocks that blocks makes as part of a tool's result.
func inResult(block types.ContentBlock) types.ToolResultContentBlock {
	switch b := block.(type) {
	case *types.ContentBlockMemberImage:
		return &types.ToolResultContentBlockMemberImage{Value: b.Value}
	case *types.ContentBlockMemberDocument:
		return &types.ToolResultContentBlockMemberDocument{Value: b.Value}
	}
	return &types.ToolResultContentBlockMemberText{Value: block.(*types.ContentBlockMemberText).Value}
}
