package suite

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"skillclaw/evolve/tasks/suite/python"
)

// maxOutput bounds a deliverable, and what a script prints.
const maxOutput = 8 << 20

const (
	missing   fault = "is missing"
	irregular fault = "is not a regular file"
)

// openSandbox does not follow a link that the agent put in the sandbox's place.
func openSandbox(sandbox string) (*os.Root, error) {
	info, err := os.Lstat(sandbox)
	if err != nil {
		return nil, blame(err)
	}
	if !info.IsDir() {
		return nil, missing
	}
	root, err := os.OpenRoot(sandbox)
	return root, blame(err)
}

func readDeliverable(sandbox, name string) (string, error) {
	root, err := openSandbox(sandbox)
	if err != nil {
		return "", err
	}
	defer root.Close()
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would wait for a writer
	if err != nil {
		return "", blame(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", irregular
	}
	data, err := io.ReadAll(io.LimitReader(f, maxOutput+1))
	if len(data) > maxOutput {
		return "", fault("is larger than 8 MB")
	}
	return python.Decode(data), err
}

// blame tells whose doing it is that a file can't be opened. The agent has many
// ways, and os.Root's refusal of a link has no name, so the machine's are listed.
func blame(err error) error {
	for _, ours := range []error{nil, syscall.EIO, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ESTALE, syscall.ENOTCONN} {
		if errors.Is(err, ours) {
			return err
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return missing
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault("can't be opened: " + err.Error())
}
