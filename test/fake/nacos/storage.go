package nacos

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"io"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const entrypoint = "SKILL.md"

// Files is a version of a skill, by path.
type Files map[string]string

var (
	frontMatter = regexp.MustCompile(`(?s)^---\r?\n(.*?)\r?\n---`)
	lineEnd     = regexp.MustCompile(`\r?\n`)
	binaryName  = regexp.MustCompile(`(?i)\.(ttf|otf|woff2?|eot|png|jpe?g|gif|webp|ico|cur|pdf|bin)$`)
)

func zipFiles(name string, files Files) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	w.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.BestSpeed) }) // some tests have 100 MB
	for _, file := range slices.Sorted(maps.Keys(files)) {
		// Writes to memory don't fail.
		entry, _ := w.Create(name + "/" + file)
		_, _ = io.WriteString(entry, files[file])
	}
	_ = w.Close()
	return archive.Bytes()
}

// parseUpload returns what the server keeps of a zip, and the fields of its front matter.
func parseUpload(archive []byte) (Files, map[string]string, error) {
	entries, err := unzip(archive)
	if err != nil {
		return nil, nil, err
	}
	first := slices.IndexFunc(entries, func(e entry) bool { return path.Base(e.name) == entrypoint })
	if first < 0 {
		return nil, nil, invalid("the zip has no SKILL.md")
	}
	doc := strings.TrimPrefix(strings.ToValidUTF8(entries[first].data, "\ufffd"), "\ufeff")
	match := frontMatter.FindStringSubmatch(doc)
	if match == nil || strings.TrimSpace(doc[len(match[0]):]) == "" {
		return nil, nil, invalid("SKILL.md needs front matter and a body")
	}
	header := parseHeader(match[1])
	if header["name"] == "" || header["description"] == "" {
		return nil, nil, apiError{http.StatusBadRequest, 10000, "the front matter needs a name and a description"}
	}
	files := Files{entrypoint: doc}
	for _, e := range entries {
		if strings.HasSuffix(e.name, entrypoint) || strings.Contains(e.name, "__MACOSX") || strings.HasPrefix(path.Base(e.name), "._") {
			continue
		}
		if !binaryName.MatchString(e.name) {
			e.data = strings.ToValidUTF8(e.data, "\ufffd")
		}
		files[strings.TrimPrefix(e.name, header["name"]+"/")] = e.data
	}
	return files, header, nil
}

type entry struct{ name, data string }

func unzip(archive []byte) (entries []entry, err error) {
	unparsable := apiError{http.StatusBadRequest, 100004, "the zip can't be parsed"}
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	switch {
	case len(archive) > 10<<20:
		return nil, invalid("the zip is larger than 10 MB")
	case err != nil || len(r.File) > 500:
		return nil, unparsable
	}
	var size uint64
	for _, f := range r.File {
		content, err := f.Open()
		if size += f.UncompressedSize64; err != nil || size > 50<<20 || strings.Contains(f.Name, "..") || path.IsAbs(f.Name) {
			return nil, unparsable
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return nil, unparsable
		}
		entries = append(entries, entry{f.Name, string(data)})
	}
	return entries, nil
}

// parseHeader reads front matter by the line, as the server does. A nested key is parent.child.
func parseHeader(block string) map[string]string {
	header := map[string]string{}
	parent := ""
	for _, line := range lineEnd.Split(block, -1) {
		key, value, isField := strings.Cut(strings.TrimSpace(line), ":")
		value = strings.Trim(value, ` "'`)
		switch {
		case key == "" || line[0] == '#':
		case line[0] == ' ' && parent != "":
			header[parent+"."+key] = value
			header[parent] = strings.TrimSpace(header[parent] + " " + strings.TrimSpace(line))
		case isField:
			parent = strings.TrimSpace(key)
			header[parent] = value
		}
	}
	return header
}

// rewrite sets the fields that the server owns.
func rewrite(doc, name, number, description string) string {
	match := frontMatter.FindStringSubmatch(doc)
	lines := lineEnd.Split(strings.TrimRight(match[1], "\r\n"), -1)
	lines = setField(lines, "name", name)
	if i := slices.IndexFunc(lines, hasKey("description")); i < 0 || strings.TrimSpace(lines[i]) == "description:" {
		lines = setField(lines, "description", description)
	}
	return "---\n" + strings.Join(setField(lines, "version", number), "\n") + "\n---" + doc[len(match[0]):]
}

// reserialize sets the fields that the server owns by way of a YAML library.
func reserialize(doc, name, number string) string {
	match := frontMatter.FindStringSubmatch(doc)
	fields := map[string]any{}
	if yaml.Unmarshal([]byte(match[1]), &fields) != nil {
		return doc
	}
	fields["name"], fields["version"] = name, number
	text, _ := yaml.Marshal(fields) // what was parsed can be written
	return "---\n" + string(text) + "---" + doc[len(match[0]):]
}

func hasKey(field string) func(string) bool {
	return func(line string) bool {
		key, _, ok := strings.Cut(line, ":")
		return ok && strings.TrimSpace(key) == field
	}
}

// setField replaces every line with the key, at any depth, or else adds one at the top.
func setField(lines []string, field, value string) []string {
	if !slices.ContainsFunc(lines, hasKey(field)) {
		return slices.Insert(lines, 0, field+": "+value)
	}
	for i, line := range lines {
		if hasKey(field)(line) {
			lines[i] = field + ": " + value
		}
	}
	return lines
}
