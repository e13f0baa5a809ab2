package capture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"skillclaw/cache"
)

func decode(value []byte, into any) error {
	if err := json.Unmarshal(value, into); err != nil {
		return fmt.Errorf("%w: %w", cache.ErrCorrupt, err)
	}
	return nil
}

// encode leaves < and > as they are, since sessions are full of both.
func encode(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // only a time past the year 9999 could fail, and none is kept
	return out.Bytes()
}

// Turns are compressed, or the room that bbolt leaves in its pages would double a session's size.
// Only an option could make either constructor fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(64<<10))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return d
	})
)

func compress(value []byte) []byte { return compressor().EncodeAll(value, nil) }

func decompress(value []byte) ([]byte, error) {
	value, err := decompressor().DecodeAll(value, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", cache.ErrCorrupt, err)
	}
	return value, nil
}
