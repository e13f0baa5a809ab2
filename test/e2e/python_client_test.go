//go:build linux

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

const (
	manifestFile = "manifest.jsonl"
	registryFile = "evolve_skill_registry.json"
)

// pythonClient reads and writes a group's folder as the Python SkillClaw does. Package peer runs the real one.
type pythonClient struct {
	t *testing.T
	rig.Dir
}

// pythonFiles is a skill's text by path.
type pythonFiles map[string]string

func pythonDoc(text string) pythonFiles { return pythonFiles{"SKILL.md": text} }

type pythonFile struct {
	Path string `json:"path"`
	Hash string `json:"sha256"`
	Size int    `json:"size"`
}

// pythonRecord has the fields of a manifest line, a registry entry, its history and a bundle.json.
type pythonRecord struct {
	Name     string         `json:"name,omitempty"`
	SkillID  string         `json:"skill_id,omitempty"`
	Version  int            `json:"version,omitempty"`
	Hash     string         `json:"sha256,omitempty"`
	Content  string         `json:"content_sha,omitempty"`
	Format   string         `json:"format"`
	TreeHash string         `json:"tree_sha256"`
	Files    []pythonFile   `json:"files"`
	Author   string         `json:"uploaded_by,omitempty"`
	Action   string         `json:"action,omitempty"`
	History  []pythonRecord `json:"history,omitempty"`
}

func hexSum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (files pythonFiles) bundle() pythonRecord {
	b, tree := pythonRecord{Format: "bundle_v1"}, ""
	for _, path := range slices.Sorted(maps.Keys(files)) {
		f := pythonFile{path, hexSum(files[path]), len(files[path])}
		b.Files, tree = append(b.Files, f), tree+fmt.Sprintf("%s\x00%s\x00%d\n", f.Path, f.Hash, f.Size)
	}
	b.TreeHash = hexSum(tree)
	return b
}

func pythonKey(path string) string {
	if path == "SKILL.md" {
		return path
	}
	return "files/" + path
}

func (p pythonClient) encode(v any) string {
	data, err := json.Marshal(v)
	rig.Check(p.t, err)
	return string(data) + "\n"
}

// index returns the manifest and the registry. Like the real client, it takes what it can't read for empty.
func (p pythonClient) index() (manifest, registry map[string]pythonRecord) {
	manifest, registry = map[string]pythonRecord{}, map[string]pythonRecord{}
	data, _ := os.ReadFile(p.Join(manifestFile))
	for line := range strings.Lines(string(data)) {
		var r pythonRecord
		if json.Unmarshal([]byte(line), &r) == nil {
			manifest[r.Name] = r
		}
	}
	data, _ = os.ReadFile(p.Join(registryFile))
	_ = json.Unmarshal(data, &registry)
	return manifest, registry
}

func (p pythonClient) writeManifest(manifest map[string]pythonRecord) {
	var text string
	for _, line := range manifest {
		text += p.encode(line)
	}
	p.Write(manifestFile, text)
}

func (p pythonClient) push(name string, files pythonFiles) {
	manifest, registry := p.index()
	record := files.bundle()
	version := registry[name].Version + 1
	stored := p.Sub(fmt.Sprintf("skills/%s/versions/v%d", name, version))
	for path, text := range files {
		p.Write("skills/"+name+"/"+pythonKey(path), text)
		stored.Write(pythonKey(path), text)
	}
	stored.Write("bundle.json", p.encode(record))

	record.Version, record.SkillID = version, hexSum(name)[:12]
	line := record
	line.Name, line.Hash, line.Author = name, hexSum(files["SKILL.md"]), "pat"
	record.Content, record.Action = line.Hash, "push"
	record.History = append(slices.Clone(registry[name].History), record)
	manifest[name], registry[name] = line, record
	p.writeManifest(manifest)
	p.Write(registryFile, p.encode(registry))
}

// offers returns an error unless every part of the layout has these files as a skill's latest.
func (p pythonClient) offers(name string, files pythonFiles) error {
	manifest, registry := p.index()
	line, listing, want := manifest[name], registry[name], files.bundle()
	if line.TreeHash != want.TreeHash || !slices.Equal(line.Files, want.Files) || line.Hash != hexSum(files["SKILL.md"]) {
		return fmt.Errorf("the manifest has %+v for %s, want %+v", line, name, want)
	}
	if listing.TreeHash != want.TreeHash || listing.Version != line.Version {
		return fmt.Errorf("the registry has %+v for %s, and the manifest %+v", listing, name, line)
	}
	for _, dir := range []string{"skills/" + name, fmt.Sprintf("skills/%s/versions/v%d", name, line.Version)} {
		for path, text := range files {
			if err := p.Sub(dir).Holds(pythonKey(path), text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p pythonClient) want(name string, files pythonFiles) {
	p.t.Helper()
	rig.Check(p.t, p.offers(name, files))
}

func (p pythonClient) wantListed(names ...string) {
	p.t.Helper()
	manifest, _ := p.index()
	wantNames(p.t, "the manifest's skills", slices.Collect(maps.Keys(manifest)), names...)
}

// wantStill requires that, once the members agree, more syncs write to neither the log nor the layout.
func (p pythonClient) wantStill(members ...*rig.Machine) {
	p.t.Helper()
	state := func() rig.Tree {
		for _, m := range members {
			m.Sync()
		}
		tree := p.Snapshot()
		maps.DeleteFunc(tree, func(path string, _ rig.File) bool { return strings.Contains(path, "lease") })
		tree["the manifest's time"] = rig.File{Data: p.Stat(manifestFile).ModTime().String()}
		return tree
	}
	state()
	before := state()
	rig.Check(p.t, state().Equal(before))
}
