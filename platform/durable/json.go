package durable

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
)

// Load reads what Save wrote into v, and leaves v as it is if there is no such file.
func Load(path string, v any) error {
	data, err := ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w; delete the file to go on", path, err)
	}
	return nil
}

// Save writes v as JSON that only its owner can read.
func Save(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, data, 0o600)
}
