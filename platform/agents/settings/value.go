package settings

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A Table holds tables, lists ([]any), strings, numbers, booleans and nil.
type Table = map[string]any

// A Key is the names that lead from the top of a file to a value.
type Key []string

func (k Key) String() string { return strings.Join(k, ".") }

// Item is the name, in a Key, of the table in a JSON list whose field has the given value.
func Item(field, value string) string { return "[" + field + "=" + value + "]" }

func isItem(name string) bool { return strings.HasPrefix(name, "[") && strings.Contains(name, "=") }

func indexOf(list []any, name string) int {
	field, value, _ := strings.Cut(strings.Trim(name, "[]"), "=")
	return slices.IndexFunc(list, func(element any) bool {
		t, _ := element.(Table)
		return t[field] == value
	})
}

// Empty returns an empty value of the kind in which name can be a key.
func Empty(name string) any {
	if isItem(name) {
		return []any{}
	}
	return Table{}
}

func canHold(parent any, name string) bool {
	switch parent.(type) {
	case Table:
		return !isItem(name)
	case []any:
		return isItem(name)
	}
	return false
}

func lookup(value any, key Key) (_ any, ok bool) {
	for _, name := range key {
		switch parent := value.(type) {
		case Table:
			if value, ok = parent[name]; !ok {
				return nil, false
			}
		case []any:
			i := indexOf(parent, name)
			if i < 0 {
				return nil, false
			}
			value = parent[i]
		default:
			return nil, false
		}
	}
	return value, true
}

// with returns a copy of parent that has value at key.
func with(parent any, key Key, value any) any {
	if len(key) == 0 {
		return value
	}
	child, _ := lookup(parent, key[:1])
	return put(parent, key[0], with(child, key[1:], value))
}

func put(parent any, name string, child any) any {
	if !isItem(name) {
		old, _ := parent.(Table)
		t := Table{}
		maps.Copy(t, old)
		t[name] = child
		return t
	}
	list, _ := parent.([]any)
	list = slices.Clone(list)
	if i := indexOf(list, name); i >= 0 {
		list[i] = child
		return list
	}
	return append(list, child)
}

// without returns a copy of parent that lacks key, which parent must have.
func without(parent any, key Key) any {
	if len(key) > 1 {
		child, _ := lookup(parent, key[:1])
		return put(parent, key[0], without(child, key[1:]))
	}
	if list, ok := parent.([]any); ok {
		i := indexOf(list, key[0])
		return slices.Delete(slices.Clone(list), i, i+1)
	}
	t := maps.Clone(parent.(Table))
	delete(t, key[0])
	return t
}

// plain returns a copy of value in the types that every format and a trip through JSON agree on.
func plain(value any) any {
	switch v := value.(type) {
	case Table:
		t := make(Table, len(v))
		for name, child := range v {
			t[name] = plain(child)
		}
		return t
	case map[any]any:
		t := make(Table, len(v))
		for name, child := range v {
			t[fmt.Sprint(name)] = plain(child)
		}
		return t
	case []any:
		list := make([]any, len(v))
		for i, child := range v {
			list[i] = plain(child)
		}
		return list
	case int:
		return int64(v)
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int64(v)
		}
	}
	return value
}

// Equal reports whether two values say the same. An empty table within them
// says nothing, since in TOML a table can vanish with its last key.
func Equal(a, b any) bool {
	_, aIsTable := a.(Table)
	_, bIsTable := b.(Table)
	return aIsTable == bIsTable && maps.Equal(leaves(a), leaves(b))
}

func leaves(value any) map[string]string {
	found := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case Table:
			for name, child := range v {
				walk(fmt.Sprintf("%s%q", path, name), child)
			}
		case []any:
			found[path] = fmt.Sprint("list of ", len(v))
			for i, child := range v {
				walk(fmt.Sprintf("%s[%d]", path, i), child)
			}
		default:
			found[path] = fmt.Sprintf("%T %v", v, v)
		}
	}
	walk("", plain(value))
	return found
}
