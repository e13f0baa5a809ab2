package route

import "skillclaw/platform/agents/settings"

// A file is a settings file in a draft. One that can't be read seems empty.
type file struct {
	*settings.Document
	draft *draft
	edit  *edit
}

func key(names ...string) settings.Key { return names }

func (f file) path() string { return f.edit.Path }

func (f file) has(key ...string) bool {
	_, ok := f.Get(key...)
	return ok
}

func (f file) number(key ...string) int64 {
	v, _ := f.Get(key...)
	n, _ := v.(int64)
	return n
}

func (f file) set(key settings.Key, v any) { f.change(key, &value{v}) }

// replace sets a key only if the owner has given it a string.
func (f file) replace(key settings.Key, v string) {
	if f.String(key...) != "" {
		f.set(key, v)
	}
}

func (f file) remove(key settings.Key) { f.change(key, nil) }

// foresee writes nothing, but has the undo take v back if the agent saves it, as it does when its user picks the proxy's model.
// It follows the draft's other changes, so that it is undone before the parents that they made.
func (f file) foresee(key settings.Key, v string) {
	if before, err := f.edit.parse(f.edit.Before); err == nil && f.String(key...) != v {
		f.edit.Changes = append(f.edit.Changes, change{Key: key, Was: valueAt(before, key), Now: &value{v}, Foreseen: true})
	}
}

// revert gives a key the value that it has in the backup, or none.
func (f file) revert(key settings.Key) {
	if backup := f.draft.backup; backup != nil && f.path() == f.draft.Main.Path {
		f.change(key, valueAt(backup, key))
	} else {
		f.remove(key)
	}
}

// revertModel reverts a key if it names a model that only the proxy knows.
func (f file) revertModel(key settings.Key) {
	if f.draft.isModel(f.String(key...)) {
		f.revert(key)
	}
}

func (f file) change(key settings.Key, v *value) {
	if f.draft.err == nil {
		f.draft.fail(f.edit.change(key, v))
	}
}
