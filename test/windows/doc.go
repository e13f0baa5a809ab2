// Package windows runs the Windows binary under Wine, in a group with a Linux daemon. See `make test-windows`.
package windows
