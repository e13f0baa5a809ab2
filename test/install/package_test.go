//go:build install && linux

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func onHost(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = "../..", os.Stderr
	out, err := cmd.Output()
	rig.Check(t, err)
	return strings.TrimSpace(string(out))
}

// mountsTheCorpus has ann mount its libraries, with whichever skillclaw is on her PATH.
func mountsTheCorpus(b *box) {
	corpus, names := rig.Corpus(b.t), map[string]bool{}
	skills, _ := filepath.Glob(corpus.Join("*/*/SKILL.md"))
	for _, path := range skills {
		names[filepath.Base(filepath.Dir(path))] = true
	}
	b.copyIn(corpus.Path, "/tmp/corpus")
	b.ann("cp -r /tmp/corpus .; chmod -R u+w corpus; mkdir .codex; skillclaw config mount.max_listed 0; skillclaw mount --daemon --agent codex corpus/*/")
	b.ann("stat -f -c %T .codex/skills", "fuse")
	if s := b.status(); s.Skills != len(names) || len(names) == 0 {
		b.t.Fatalf("the library has %d skills, of %d", s.Skills, len(names))
	}
	b.ann("for s in /tmp/corpus/composio/*/; do diff -r $s .codex/skills/$(basename $s); done; skillclaw stop; skillclaw-evolve-server --version")
}

func TestThePackagesInstall(t *testing.T) {
	rig.NeedTools(t, "dpkg-deb")
	dist := rig.TempDir(t)
	onHost(t, "make", "-s", "dist", "VERSION=1.2.3", "TARGETS=linux/"+runtime.GOARCH, "DIST="+dist.Path)
	for name, install := range map[string]func(*box){
		"archive": func(b *box) {
			b.ann("mkdir -p .local/bin; tar -xzf /tmp/dist/*.tar.gz; mv skillclaw_1.2.3_linux_*/skillclaw* .local/bin; bash -n skillclaw_*/completions/skillclaw.bash")
		},
		"deb": func(b *box) {
			b.root("dpkg -i /tmp/dist/*.deb; test -s /usr/share/bash-completion/completions/skillclaw; test -s /usr/share/zsh/vendor-completions/_skillclaw")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := boot(t)
			b.copyIn(dist.Path, "/tmp/dist")
			b.ann("cd /tmp/dist; sha256sum -c SHA256SUMS", ".deb: OK", ".tar.gz: OK")
			install(b)
			b.ann("skillclaw version", "skillclaw 1.2.3\n")
			mountsTheCorpus(b)
		})
	}
}

// The build is the host's, which has Go and its modules. It is of the last commit.
func TestACloneInstalls(t *testing.T) {
	b, scratch := boot(t), rig.TempDir(t)
	onHost(t, "git", "clone", "-q", "file://"+onHost(t, "git", "rev-parse", "--show-toplevel"), scratch.Join("clone"))
	onHost(t, "make", "-s", "-C", scratch.Join("clone"), "install", "PREFIX="+scratch.Join("local"))
	scratch.Remove("clone")
	b.copyIn(scratch.Join("local"), "/home/ann/.local")
	b.ann("skillclaw version; test -s .local/share/fish/vendor_completions.d/skillclaw.fish", onHost(t, "git", "rev-parse", "--short", "HEAD"))
	mountsTheCorpus(b)
}
