package layout_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file reads and writes the layout as a Python client does, without the package's own types.

type object = map[string]any

func key(path string) string {
	if path == "SKILL.md" {
		return path
	}
	return "files/" + path
}

func bundle(content files) object {
	var tree string
	var listed []object
	for _, path := range slices.Sorted(maps.Keys(content)) {
		tree += fmt.Sprintf("%s\x00%s\x00%d\n", path, sum(content[path]), len(content[path]))
		listed = append(listed, object{"path": path, "sha256": sum(content[path]), "size": len(content[path])})
	}
	return object{"format": "bundle_v1", "entrypoint": "SKILL.md", "tree_sha256": sum(tree), "files": listed}
}

func encode(objects ...object) string {
	all := object{}
	for _, o := range objects {
		maps.Copy(all, o)
	}
	data, _ := json.Marshal(all)
	return string(data)
}

func (w *world) lines() map[string]object {
	lines := map[string]object{}
	for text := range strings.Lines(w.read(manifest)) {
		var line object
		w.check(json.Unmarshal([]byte(text), &line))
		lines[line["name"].(string)] = line
	}
	return lines
}

func (w *world) listings() map[string]object {
	listings := map[string]object{}
	if text := w.read(registry); text != "" {
		w.check(json.Unmarshal([]byte(text), &listings))
	}
	return listings
}

func (w *world) push(name string, content files) { w.startPush(name, content)() }

// startPush reads the index and uploads the files. The function that it returns writes the index.
func (w *world) startPush(name string, content files) (finish func()) {
	lines, listings := w.lines(), w.listings()
	last, _ := listings[name]["version"].(float64)
	version, hash := int(last)+1, sum(content["SKILL.md"])
	dir := fmt.Sprintf("skills/%s/versions/v%d/", name, version)
	for path, text := range content {
		w.write("skills/"+name+"/"+key(path), text)
		w.write(dir+key(path), text)
	}
	w.write(dir+"bundle.json", encode(bundle(content)))

	const time = "2026-01-02T03:04:05.000006+00:00"
	record, line, listing := bundle(content), bundle(content), bundle(content)
	maps.Copy(record, object{"version": version, "content_sha": hash, "timestamp": time, "action": "push"})
	maps.Copy(line, object{"name": name, "skill_id": sum(name)[:12], "version": version, "sha256": hash, "uploaded_by": "pat", "uploaded_at": time, "category": "general"})
	history, _ := listings[name]["history"].([]any)
	maps.Copy(listing, object{"skill_id": sum(name)[:12], "version": version, "content_sha": hash, "history": append(history[max(0, len(history)-19):], record)})
	lines[name], listings[name] = line, listing
	return func() {
		var text string
		for _, line := range lines {
			text += encode(line) + "\n"
		}
		w.write(manifest, text)
		data, _ := json.MarshalIndent(listings, "", "  ")
		w.write(registry, string(data))
	}
}
