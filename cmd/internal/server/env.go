package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/joho/godotenv"

	"skillclaw/fs/skill"
)

const largestEnv = 64 << 10

// loadEnv sets the variables of a file, but for those that are set. With no path it reads .env, if there is one.
func loadEnv(given string, log *slog.Logger) error {
	path := cmp.Or(given, ".env")
	f, err := os.Open(path)
	if given == "" && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, largestEnv+1))
	if len(data) > largestEnv {
		err = errors.New("it may be at most 64 KB")
	}
	var values map[string]string
	if err == nil {
		values, err = parseEnv(data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	log.Info("read variables", "file", path)
	for name, value := range values {
		if _, set := os.LookupEnv(name); !set && name != "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

func parseEnv(data []byte) (map[string]string, error) {
	data, err := skill.Normalize(data)
	if err != nil {
		return nil, err
	}
	// As in Python, only ${NAME} is expanded: the library would take part of a key such as pa$SWORD for a variable.
	const dollar = "\uf8ff"
	lines := strings.SplitAfter(strings.NewReplacer("${", "${", "$", dollar).Replace(string(data))+"\n", "\n")
	values, err := godotenv.Unmarshal(strings.Join(lines, ""))
	if err != nil { // which quotes the file, keys and all
		for ; err != nil; _, err = godotenv.Unmarshal(strings.Join(lines, "")) {
			lines = lines[:len(lines)-1]
		}
		return nil, fmt.Errorf("line %d: it is not NAME=value, or a quote is not closed", len(lines)+1)
	}
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, dollar, "$")
	}
	return values, nil
}
