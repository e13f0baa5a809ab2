package session

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"unicode"

	"skillclaw/proxy/wire"
)

// Key is a hash of what the model said in a turn. It is the same in the reply,
// in each later request that repeats the reply, and in the agent's transcript.
type Key uint64

// uniqueID is the least length of a call's id that a server has made at random. Some only count: call_0.
const uniqueID = 16

// Unique reports whether no other conversation has a turn with this key.
func (k Key) Unique() bool { return k&1 == 1 }

// Hash returns a key for some texts, which is neither zero nor Unique.
func Hash(texts ...string) Key {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return Key(binary.BigEndian.Uint64(sum[:])&^1 | 2)
}

// With returns a key for k and others together.
func (k Key) With(others ...Key) Key {
	for _, other := range others {
		k = k*1099511628211 ^ other
	}
	return k&^1 | 2
}

// KeyOf returns the key of the turn in which the model replied so.
func KeyOf(reply []wire.Message) Key {
	var t Turn
	t.takeReply(reply)
	return t.Key
}

func (t *Turn) key() Key {
	if len(t.Calls) == 0 {
		text := t.Response
		if _, after, thought := strings.Cut(text, "</think>"); thought { // which Hermes does not send back
			text = after
		}
		return Hash(strings.Join(strings.Fields(text), ""))
	}
	id := plainID(t.Calls[0].ID)
	if len(id) >= uniqueID && !strings.Contains(id, plainID(t.Calls[0].Function.Name)) { // as in functions.read_file:0
		return Hash(id) | 1
	}
	return Hash(id, t.Calls[0].Function.Name)
}

// plainID drops punctuation, as OpenClaw does when it sends an id back.
func plainID(id string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, id)
}

func sameID(a, b string) bool { return a == b || plainID(a) == plainID(b) }
