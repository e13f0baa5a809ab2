// User does to files what people and their programs do on Windows.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc/mgr"
)

func main() {
	var err error
	switch verb, path := os.Args[1], os.Args[2]; verb {
	case "rename":
		err = os.Rename(path, os.Args[3])
	case "delete":
		err = os.RemoveAll(path)
	case "access":
		var security *windows.SECURITY_DESCRIPTOR
		if security, err = windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION); err == nil {
			fmt.Print(security)
		}
	case "service":
		err = describeService(path)
	case "handles":
		err = countFiles(path)
	case "scan":
		err = hold(path, windows.GENERIC_READ, 0)
	case "view":
		err = hold(path, windows.GENERIC_READ, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE)
	case "append":
		err = hold(path, windows.FILE_APPEND_DATA, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// hold says when the file is open, and writes its input there until that ends.
func hold(path string, access, share uint32) error {
	h, err := windows.CreateFile(windows.StringToUTF16Ptr(path), access, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	fmt.Println("open")
	_, err = io.Copy(os.NewFile(uintptr(h), path), os.Stdin)
	return err
}

// countFiles prints how many files and directories a process has open.
func countFiles(pid string) error {
	id, _ := strconv.Atoi(pid) // no process has the id 0
	process, err := windows.OpenProcess(windows.PROCESS_DUP_HANDLE, false, uint32(id))
	if err != nil {
		return err
	}
	n := 0
	for theirs := windows.Handle(4); theirs < 8192; theirs += 4 {
		var ours windows.Handle
		if windows.DuplicateHandle(process, theirs, windows.CurrentProcess(), &ours, 0, false, windows.DUPLICATE_SAME_ACCESS) == nil {
			if kind, _ := windows.GetFileType(ours); kind == windows.FILE_TYPE_DISK {
				n++
			}
			_ = windows.CloseHandle(ours)
		}
	}
	fmt.Print(n)
	return nil
}

// describeService prints what the service manager has stored.
func describeService(name string) error {
	manager, err := mgr.Connect()
	if err != nil {
		return err
	}
	service, err := manager.OpenService(name)
	if err != nil {
		return err
	}
	var config struct {
		Account, Command string
		AtBoot           bool
	}
	buffer := make([]byte, 8192)
	stored, size := (*windows.QUERY_SERVICE_CONFIG)(unsafe.Pointer(&buffer[0])), uint32(len(buffer))
	if err := windows.QueryServiceConfig(service.Handle, stored, size, &size); err != nil {
		return err
	}
	config.Account, config.Command = windows.UTF16PtrToString(stored.ServiceStartName), windows.UTF16PtrToString(stored.BinaryPathName)
	config.AtBoot = stored.StartType == windows.SERVICE_AUTO_START
	return json.NewEncoder(os.Stdout).Encode(config)
}
