package nacos

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"skillclaw/fs/skill"
)

// wrapSuffix is added to the name of a file that Nacos would drop or decode. It keeps any .bin as it is.
const wrapSuffix = ".skillclaw.bin"

// The limits of a server that was not configured otherwise.
const (
	maxEntries  = 500
	maxUnpacked = 50 << 20
)

var (
	binaryExtensions = strings.Fields(".ttf .otf .woff .woff2 .eot .png .jpg .jpeg .gif .webp .ico .cur .pdf .bin")
	plainName        = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
)

// dropped reports whether Nacos leaves the file out of a skill.
func dropped(file string) bool {
	return file != skill.Entrypoint && strings.HasSuffix(file, skill.Entrypoint)
}

// decoded reports whether Nacos takes the file for UTF-8 text.
func decoded(file string) bool {
	return !slices.Contains(binaryExtensions, strings.ToLower(path.Ext(file)))
}

// checkFit reports why Nacos can't hold a skill.
func checkFit(name string, tree skill.Tree) error {
	switch {
	case !plainName.MatchString(name):
		return errors.New("a name in Nacos has only lower-case letters, digits and hyphens; rename the skill")
	case len(tree) > maxEntries:
		return fmt.Errorf("it has %d files, and Nacos takes at most %d", len(tree), maxEntries)
	case tree.Size() > maxUnpacked:
		return fmt.Errorf("it is larger than the %d MB that Nacos takes", maxUnpacked>>20)
	}
	for _, f := range tree {
		if strings.Contains(f.Path, "..") || strings.Contains(f.Path, "__MACOSX") || strings.HasPrefix(path.Base(f.Path), "._") {
			return &skill.FileError{Path: f.Path, Err: errors.New("a file of this name is not kept by Nacos")}
		}
	}
	return nil
}

// pack zips doc as SKILL.md, and the tree's other files.
func pack(name string, doc document, tree skill.Tree, blobs skill.Blobs) ([]byte, error) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	add := func(file string, data []byte) error {
		if dropped(file) || decoded(file) && !utf8.Valid(data) || strings.HasSuffix(file, wrapSuffix) {
			file += wrapSuffix
		}
		entry, err := w.Create(name + "/" + file)
		if err == nil {
			_, err = entry.Write(data)
		}
		return err
	}
	if err := add(skill.Entrypoint, doc.bytes()); err != nil {
		return nil, err
	}
	for _, f := range tree.With(skill.Entrypoint, skill.File{}) {
		data, err := blobs.Blob(f.Hash)
		if err == nil {
			err = add(f.Path, data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}

// unpack returns the files of a zip by their paths in the skill, reading no more than a skill may hold.
func unpack(name string, archive []byte) (map[string][]byte, error) {
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	files := map[string][]byte{}
	var size int64
	for _, entry := range r.File {
		if entry.Mode().IsDir() {
			continue
		}
		file := strings.TrimSuffix(strings.TrimPrefix(entry.Name, name+"/"), wrapSuffix)
		// The zip reader fails an entry that is longer than it claims.
		size += int64(min(entry.UncompressedSize64, skill.MaxSize+1))
		if err := skill.CheckSize(len(files)+1, size); err != nil {
			return nil, err
		}
		switch _, twice := files[file]; {
		case !fs.ValidPath(file):
			err = errors.New("the path leaves its folder")
		case !entry.Mode().IsRegular():
			err = errors.New("not an ordinary file")
		case twice:
			err = errors.New("there are two files of this name")
		default:
			files[file], err = readEntry(entry)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", file, err)
		}
	}
	return files, nil
}

func readEntry(entry *zip.File) ([]byte, error) {
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}
