//go:build install && linux

package install

import (
	"slices"
	"strings"
	"testing"
)

const restart = "skillclaw service stop; skillclaw service start"

// wantServed requires that just these folders of ann's are served.
func (b *box) wantServed(want ...string) {
	b.t.Helper()
	var got []string
	for _, f := range b.status().Folders {
		got = append(got, strings.TrimPrefix(f.Path, "/home/ann/"))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		b.t.Fatalf("the folders are %q, want %q", got, want)
	}
}

func TestTheServiceServesLaterAgentsButNotUnmountedOnes(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("skillclaw service install; skillclaw unmount .codex/skills; mkdir .hermes; " + restart)
	b.wantServed(".claude/skills", ".hermes/skills")

	// One that can't be had costs no other.
	b.ann("mkdir -m 500 .openclaw; "+restart+"; skillclaw status; rmdir .openclaw", ".openclaw/skills", "permission denied")
	b.wantServed(".claude/skills", ".hermes/skills")

	b.ann("skillclaw unmount; " + restart + "; " + restart)
	b.wantServed()
	b.ann("skillclaw mount; " + restart)
	b.wantServed(".claude/skills", ".codex/skills", ".hermes/skills")
}

func TestTheServiceKeepsToChosenFoldersAndWaitsForAMissingOne(t *testing.T) {
	b := withSkillClaw(t)
	b.ann("mkdir -p disk/extra; skillclaw mount --daemon --agent claude disk/extra; mkdir .hermes; skillclaw service install")
	b.wantServed(".claude/skills", "disk/extra")

	b.ann("skillclaw service stop; mv disk late; skillclaw skills sync; skillclaw service start; "+restart+"; skillclaw status", "disk/extra: the folder is gone")
	b.ann("test ! -e disk; mv late disk")
	b.eventually("stat -f -c %T disk/extra | grep fuse; cmp disk/extra/deploy/SKILL.md /tmp/SKILL.md")
	b.wantServed(".claude/skills", "disk/extra")
}
