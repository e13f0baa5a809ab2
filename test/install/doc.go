// Package install tests SkillClaw as it is installed: from its packages, and as a service of a real systemd.
// Run it as root with `make test-install`.
//
// Each test boots a box: a systemd of its own, in new namespaces, over a file system whose changes are thrown away.
package install
