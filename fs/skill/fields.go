package skill

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Fields returns the whole front matter of a normalized SKILL.md, read as leniently as by
// ParseHeader. Its line numbers are the file's.
func Fields(doc []byte) (*yaml.Node, error) {
	lines, err := frontMatter(doc)
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root) != nil {
		err = yaml.Unmarshal([]byte(strings.Join(quoteProse(lines), "\n")), &root)
	}
	return &root, err
}

// mostRepeatedKeys spares the decoder, which makes an error for every pair of equal keys.
const mostRepeatedKeys = 100

func repeatedKeys(n *yaml.Node) (repeats int) {
	seen := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			if seen[child.Value] {
				repeats++
			}
			seen[child.Value] = true
		}
		repeats += repeatedKeys(child)
	}
	return repeats
}
