package durable

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// keepAccess gives temp the access list of the file that it will replace, which may hold a key and be stricter than its folder.
func keepAccess(path, temp string) error {
	const list = windows.DACL_SECURITY_INFORMATION
	old, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, list)
	if err != nil || old == nil {
		return nil //nolint:nilerr // the file is new, or its disk has no lists
	}
	if now, err := windows.GetNamedSecurityInfo(temp, windows.SE_FILE_OBJECT, list); err == nil && now != nil && now.String() == old.String() {
		return nil
	}
	file, err := windows.CreateFile(windows.StringToUTF16Ptr(temp), windows.READ_CONTROL|windows.WRITE_DAC,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, nil, windows.OPEN_EXISTING, 0, 0)
	if err == nil {
		err = errors.Join(windows.SetKernelObjectSecurity(file, list, old), windows.CloseHandle(file))
	}
	if err != nil {
		return &fs.PathError{Op: "keep the access list of", Path: path, Err: err}
	}
	return nil
}
