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
