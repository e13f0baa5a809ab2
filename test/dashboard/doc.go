// Package dashboard tests the real dashboard, by HTTP and in a headless Chromium. Without a browser, the latter are skipped.
//
//	go test ./test/dashboard -run EveryPage -screenshots DIR
//
// also saves a picture of each page, in both themes, both languages and two widths.
package dashboard
