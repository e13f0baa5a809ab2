//go:build darwin || (linux && portablemount)

package folder

// portable means that a folder has only what macOS offers: no watch, no exchange of names, and no way to see a file's writers.
const portable = true
