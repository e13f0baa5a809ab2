package service

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

// openFor asks for one right. The library asks for those to start and stop too, which only an administrator has.
func (s Service) openFor(right uint32) (*mgr.Service, error) {
	name, err := windows.UTF16PtrFromString(s.Name)
	if err != nil {
		return nil, err
	}
	manager, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseServiceHandle(manager) }()
	handle, err := windows.OpenService(manager, name, right)
	return &mgr.Service{Name: s.Name, Handle: handle}, err
}

// query never finds a job loaded, which is a state that only launchd has.
func (s Service) query() (state State, loaded bool, err error) {
	opened, err := s.openFor(windows.SERVICE_QUERY_STATUS)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return Absent, false, nil
	} else if err != nil {
		return Unknown, false, err
	}
	defer opened.Close()
	switch status, err := opened.Query(); {
	case err != nil:
		return Unknown, false, err
	case status.State == svc.Running || status.State == svc.StartPending:
		return Running, false, nil
	}
	return Stopped, false, nil
}

func (s Service) storedCommand() ([]string, error) {
	opened, err := s.openFor(windows.SERVICE_QUERY_CONFIG)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	var stored struct {
		windows.QUERY_SERVICE_CONFIG
		_ [8<<10 - unsafe.Sizeof(windows.QUERY_SERVICE_CONFIG{})]byte // for its strings, up to the 8 KB that the call allows
	}
	var needed uint32
	if err := windows.QueryServiceConfig(opened.Handle, &stored.QUERY_SERVICE_CONFIG, uint32(unsafe.Sizeof(stored)), &needed); err != nil {
		return nil, err
	}
	return windows.DecomposeCommandLine(windows.UTF16PtrToString(stored.BinaryPathName))
}
