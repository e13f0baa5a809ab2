package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
)

var advapi = windows.NewLazySystemDLL("advapi32.dll")

// handler answers the service manager. The library's own can't tell it that the work has ended by itself.
type handler struct {
	ctx  context.Context
	work func(context.Context) error
}

func supervise(ctx context.Context, name string, work func(context.Context) error) error {
	return svc.Run(name, handler{ctx, work})
}

func (h handler) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (bool, uint32) {
	ctx, stop := context.WithCancel(h.ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- h.work(ctx) }()
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	for {
		select {
		case err := <-ended:
			if err != nil && ctx.Err() == nil {
				os.Exit(1) //nolint:gocritic // the manager restarts only a service that ends without saying so
			}
			return false, 0
		case request := <-requests:
			if request.Cmd == svc.Interrogate {
				status <- request.CurrentStatus
			} else {
				status <- svc.Status{State: svc.StopPending, WaitHint: stopSeconds * 1000}
				stop()
			}
		}
	}
}

// admit refuses the system's own accounts, and gives a person's the right to run a service, which installing one does not.
func admit(user, password string) error {
	if user == "" { // which would mean LocalSystem
		return errors.New("the service has no user")
	}
	sid, _, _, err := windows.LookupSID("", user)
	if err != nil {
		return fmt.Errorf("the account %s: %w", user, err)
	}
	for _, system := range []windows.WELL_KNOWN_SID_TYPE{windows.WinLocalSystemSid, windows.WinLocalServiceSid, windows.WinNetworkServiceSid} {
		if sid.IsWellKnown(system) {
			return fmt.Errorf("%s is an account of the system; install the service as the person whose agents it serves", user)
		}
	}
	if err := grant(sid, "SeServiceLogonRight"); err != nil {
		return fmt.Errorf("letting %s run a service: %w; this takes a terminal that runs as administrator", user, err)
	}
	return checkPassword(user, password)
}

// checkPassword logs on as the service would. Windows itself checks only at the start, when a service that worked has been replaced.
func checkPassword(user, password string) error {
	const asService = 5
	domain, name, found := strings.Cut(user, `\`)
	if !found {
		domain, name = ".", user
	}
	secret, err := windows.UTF16PtrFromString(password)
	if err != nil {
		return fmt.Errorf("the password: %w", err)
	}
	var token windows.Token
	ok, _, err := advapi.NewProc("LogonUserW").Call(uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(name))),
		uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(domain))), uintptr(unsafe.Pointer(secret)), asService, 0, uintptr(unsafe.Pointer(&token)))
	if ok == 0 {
		return fmt.Errorf("%s can't run a service: %w", user, err)
	}
	_ = token.Close()
	return nil
}

func grant(sid *windows.SID, right string) error {
	const createAccountAndLookUpNames = 0x10 | 0x800
	name, err := windows.NewNTUnicodeString(right)
	if err != nil {
		return err
	}
	var policy windows.Handle
	var attributes windows.OBJECT_ATTRIBUTES
	status, _, _ := advapi.NewProc("LsaOpenPolicy").Call(0, uintptr(unsafe.Pointer(&attributes)), createAccountAndLookUpNames, uintptr(unsafe.Pointer(&policy)))
	if status == 0 {
		status, _, _ = advapi.NewProc("LsaAddAccountRights").Call(uintptr(policy), uintptr(unsafe.Pointer(sid)), uintptr(unsafe.Pointer(name)), 1)
		_, _, _ = advapi.NewProc("LsaClose").Call(uintptr(policy))
	}
	if status != 0 {
		return windows.NTStatus(status).Errno()
	}
	return nil
}
