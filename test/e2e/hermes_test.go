//go:build linux

package e2e

import (
	"crypto/md5"
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/rig"
)

func TestCategoriesAreKeptForHermesOnly(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "hermes")
		bob := member(t, mode, store, "bob", "hermes", "claude")

		text := ann.Hermes.Add("mlops/training/lora")
		bob.Claude.Await("lora/SKILL.md", text)
		bob.Hermes.Await("mlops/training/lora/SKILL.md", text)
		bob.Claude.WantNo("mlops")

		// An edit in a flat folder does not cost the skill its category.
		text = bob.Claude.Edit("lora", 3, "Bob's step.")
		relay(bob, ann)
		ann.Hermes.Want("mlops/training/lora/SKILL.md", text)
		ann.Hermes.WantNo("lora")
	})
}

func TestOneNameInTwoCategoriesIsTwoSkills(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "hermes", "claude")
		for _, category := range []string{"web", "research"} {
			m.Hermes.Write(category+"/search/SKILL.md", rig.SkillAbout("search", category))
		}
		before := m.Hermes.Snapshot()

		m.Mount(mode)
		m.Hermes.WantTree(before)
		first, second := "research", "web"
		if _, ok := m.List()["research-search"]; ok {
			first, second = second, first
		}
		wantCatalog(t, m.Claude, "search", second+"-search")
		m.Claude.Want("search/SKILL.md", rig.SkillAbout("search", first))
		m.Claude.Want(second+"-search/SKILL.md", rig.SkillAbout("search", second))

		// Each keeps its name across a restart, and edits find their way back.
		m.Stop()
		m.Mount(mode)
		m.Hermes.Await(second+"/search/SKILL.md", m.Claude.Edit(second+"-search", 3, "Edited."))
		m.Hermes.Want(first+"/search/SKILL.md", rig.SkillAbout("search", first))
		wantCalm(t, m)
	})
}

func TestHermesHousekeepingWorksAndIsNotSynced(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "hermes", "claude")
		text := m.Hermes.Add("ops/deploy")
		m.Hermes.Write("ops/DESCRIPTION.md", "---\ndescription: Operations\n---\n")
		m.Mount(mode)

		lock := open(t, m.Hermes.Join(".usage.json.lock"), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
		rival := open(t, m.Hermes.Join(".usage.json.lock"), os.O_WRONLY|os.O_APPEND)
		rig.Check(t, unix.Flock(int(lock.Fd()), unix.LOCK_EX))
		if err := unix.Flock(int(rival.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			t.Fatalf("a second flock gave %v, want it refused", err)
		}
		m.Hermes.Write(".usage_k3x9", `{"deploy": {"use_count": 1}}`)
		m.Hermes.Rename(".usage_k3x9", ".usage.json")
		rig.Check(t, errors.Join(lock.Close(), rival.Close()))

		m.Hermes.Write("ops/deploy.bak/SKILL.md", text)
		m.Hermes.Write("ops/deploy.rollback-broken/SKILL.md", text)
		m.Hermes.Add(".hub/quarantine/suspect")
		m.Sync()
		wantLibrary(t, m, "deploy")

		m.Hermes.Rename("ops/deploy", ".archive/deploy")
		archived := m.Hermes.Snapshot()
		m.Sync()
		m.Hermes.WantTree(archived)
		m.Claude.WantTree(rig.Tree{"deploy/SKILL.md": {Data: text}})
		wantLibrary(t, m, "deploy")
		wantCalm(t, m)
	})
}

func TestBundledSkillsStayWithHermes(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "hermes", "claude")
		// Hermes copies a skill in first, and records it afterwards.
		var manifest string
		install := func(name string) {
			text := m.Hermes.Add("builtin/" + name)
			manifest += fmt.Sprintf("%s:%x\n", name, md5.Sum([]byte("SKILL.md"+text)))
			m.Hermes.Write(".bundled_manifest_k3x9", manifest)
			m.Hermes.Rename(".bundled_manifest_k3x9", ".bundled_manifest")
		}
		install("arxiv")
		m.Mount(mode)
		install("spotify")
		bundled := m.Hermes.Sub("builtin").Snapshot()

		m.Claude.Await("mine/SKILL.md", m.Hermes.Add("mine"))
		m.Sync()
		wantLibrary(t, m, "mine")
		wantCatalog(t, m.Claude, "mine")

		// Hermes refuses a name that it finds twice, so a namesake stays out.
		m.Claude.Write("arxiv/SKILL.md", rig.SkillAbout("arxiv", "a namesake"))
		m.Sync()
		m.Hermes.WantNo("arxiv")
		m.Hermes.Sub("builtin").WantTree(bundled)
		m.Hermes.Want(".bundled_manifest", manifest)
	})
}

func TestEveryHermesProfileIsServed(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "hermes")
		work := m.Home.Mkdir(".hermes/profiles/work/skills")
		text := work.Add("ops/deploy")
		m.Mount(mode)
		m.Hermes.Want("ops/deploy/SKILL.md", text)
		if mode == rig.FUSE {
			wantText(t, m.MustRun("status"), "deleting this profile")
		}

		later := m.Home.Mkdir(".hermes/profiles/later/skills")
		later.Await("ops/deploy/SKILL.md", text)
		m.Sync()
		wantServed(t, m, map[string]string{m.Hermes.Path: "hermes", work.Path: "hermes", later.Path: "hermes"})
		m.WantMode(mode)
		work.Await("ops/deploy/SKILL.md", later.Edit("ops/deploy", 3, "From the new profile."))

		// Hermes deletes a profile with its folder, which a mount point would refuse.
		m.Home.Remove(".hermes/profiles/later")
		rig.Eventually(t, func() error {
			if status := m.Status(); len(status.Folders) != 2 || len(status.Problems) != 0 {
				return fmt.Errorf("the deleted profile lingers: %+v", status)
			}
			return nil
		})
		m.Home.WantNo(".hermes/profiles/later")
	})
}

func TestTheFirstHermesProfileIsNoticed(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "hermes")
		text := m.Hermes.Add("deploy")
		m.Mount(mode)
		m.Home.Mkdir(".hermes/profiles/first/skills").Await("deploy/SKILL.md", text)
	})
}

func TestAMoveToAnotherCategoryReachesATeammate(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "hermes")
		bob := member(t, mode, store, "bob", "hermes", "claude")
		text := ann.Hermes.Add("ops/deploy")
		bob.Hermes.Await("ops/deploy/SKILL.md", text)

		ann.Hermes.Rename("ops/deploy", "infra/deploy")
		relay(ann, bob)
		for _, m := range []*rig.Machine{ann, bob} {
			wantSkills(t, m.Hermes, rig.Tree{"infra/deploy/SKILL.md": {Data: text}})
			m.Hermes.WantNo("ops/deploy")
			wantCalm(t, m)
		}
		wantSkills(t, bob.Claude, rig.Tree{"deploy/SKILL.md": {Data: text}})
	})
}

// A new skill waits while Hermes may be installing its own. The daemon's writes must not pass for that.
func TestANewHermesSkillIsTakenWhileUpdatesKeepArriving(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "hermes", "claude")
		m.Claude.Add("busy")
		m.Mount(mode)
		updates := 0
		update := func() {
			updates++
			name := fmt.Sprintf("busy/pages/%d/page.md", updates)
			m.Claude.Write(name, name)
			m.Hermes.Await(name, name)
		}
		update()

		text := m.Hermes.Add("fresh")
		for updates < 40 && m.Claude.Holds("fresh/SKILL.md", text) != nil {
			update()
		}
		m.Claude.Want("fresh/SKILL.md", text)
	})
}

func TestABundledSkillMakesNoSessionPersonal(t *testing.T) {
	t.Parallel()
	p := newProxied(t)
	p.Hermes.Add("tools/github")
	p.Hermes.Write(".bundled_manifest", "github:0\n")
	p.url = p.Start()
	p.chat().say("Use github", shell("cat "+p.Hermes.Join("tools/github/SKILL.md"))).result("The text", text("OK"))
	wantSessions(t, p.flush(), "Use github> bash github@0\n>OK")
}
