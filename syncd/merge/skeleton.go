package merge

import (
	"bytes"
	"fmt"
	"hash/crc32"
)

// No text starts so: it is not UTF-8.
const skeletonMark = "\xff\n"

// Skeleton stands in for a text that must be erased. It has 16 bits of a hash
// for each line: enough to measure a LineDistance, and too few to recover a line.
func Skeleton(text []byte) []byte {
	skeleton := []byte(skeletonMark)
	for line := range bytes.Lines(text) {
		skeleton = fmt.Appendf(skeleton, "%04x\n", uint16(crc32.ChecksumIEEE(line)))
	}
	return skeleton
}

// IsSkeleton reports whether Skeleton made data.
func IsSkeleton(data []byte) bool { return bytes.HasPrefix(data, []byte(skeletonMark)) }
