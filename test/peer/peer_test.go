//go:build linux && peer

package peer

import (
	"fmt"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func TestPythonPullsWhatWeWrite(t *testing.T) {
	onEachStore(t, func(t *testing.T, store sharing) {
		ann, pat := newAnn(t, store), newPat(t, store, ".hermes/skills")
		want := rig.Tree{"SKILL.md": {Data: rig.Skill("lora")}, "a-b.md": {Data: "one"}, "a/b.md": {Data: "two"}, "é 中+%.bin": {Data: "\x00\xff"}, "empty": {}}
		for path, file := range want {
			ann.Hermes.Write("mlops/training/lora/"+path, file.Data)
		}
		ann.Claude.Add("spare")
		ann.Sync()
		pat.skills("pull", "2 downloaded")
		pat.Sub("mlops/lora").WantTree(want)
		pat.skills("list-remote", "ann")
		pat.skills("push", "0 uploaded, 2 unchanged")

		want["SKILL.md"] = rig.File{Data: ann.Claude.Edit("lora", 2, "A second version.")}
		ann.MustRun("skills", "remove", "spare")
		ann.Sync()
		pat.skills("pull", "1 downloaded, 0 unchanged, 1 deleted")
		pat.Sub("mlops/lora").WantTree(want)

		edited := pat.Edit("mlops/lora", 7, "From Pat.")
		pat.skills("push", "1 uploaded")
		ann.Sync()
		ann.Hermes.Want("mlops/training/lora/SKILL.md", edited)
	})
}

func TestWeImportWhatPythonPushes(t *testing.T) {
	onEachStore(t, func(t *testing.T, store sharing) {
		pat := newPat(t, store, "skills")
		pat.Add("deploy")
		pat.Write("deploy/scripts/run.sh", "echo one\n")
		pat.skills("push", "1 uploaded")
		text := pat.Edit("deploy", 2, "A second version.")
		pat.Write("deploy/SKILL.md", strings.ReplaceAll(text, "\n", "\r\n"))
		pat.Write("deploy/.env", "COLOR=blue\n")
		pat.skills("push", "1 uploaded")

		ann := newAnn(t, store)
		ann.Claude.Sub("deploy").WantTree(rig.Tree{"SKILL.md": {Data: text}, "scripts/run.sh": {Data: "echo one\n"}})
		if log := ann.Log("deploy"); len(log) != 2 || log[0].Author != "pat" {
			t.Fatalf("want two versions, the latest by pat: %+v", log)
		}
		pat.skills("pull", "0 downloaded, 1 unchanged")
	})
}

func TestEditsOnBothSidesMerge(t *testing.T) {
	onEachStore(t, func(t *testing.T, store sharing) {
		ann, pat := newAnn(t, store), newPat(t, store, "skills")
		ann.Claude.Add("deploy")
		ann.Claude.WriteMode("deploy/run.sh", "echo one\n", 0o755)
		ann.Sync()
		pat.skills("pull", "1 downloaded")

		merged := ann.Claude.Edit("deploy", 1, "From Ann.")
		ann.Sync()
		pat.Write("deploy/run.sh", "echo two\n")
		for _, step := range []int{5, 9} {
			pat.Edit("deploy", step, "From Pat.")
			merged = rig.WithStep(merged, step, "From Pat.")
			pat.skills("push", "1 uploaded")
			ann.Sync()
		}
		ann.Claude.Sub("deploy").WantTree(rig.Tree{"SKILL.md": {Data: merged}, "run.sh": {Data: "echo two\n", Exec: true}})

		pat.skills("push", "1 uploaded") // the same stale copy again
		ann.Sync()
		pat.skills("sync", "Push: 0 uploaded")
		pat.Want("deploy/SKILL.md", merged)
	})
}

func TestRacingPushesAllArrive(t *testing.T) {
	onEachStore(t, func(t *testing.T, store sharing) {
		const rounds = 8
		ann, pat := newAnn(t, store), newPat(t, store, "skills")
		// Ann pushes for as long as Pat does, so that some of her writes fall among his.
		stop, stopped, ours := make(chan struct{}), make(chan struct{}), 0
		go func() {
			defer close(stopped)
			for ; ; ours++ {
				select {
				case <-stop:
					return
				default:
					ann.Claude.Add(fmt.Sprint("ann-", ours))
					ann.Run("skills", "push") // the final sync stands for any that Pat overtakes
				}
			}
		}()
		func() {
			defer func() { close(stop); <-stopped }()
			for round := range rounds {
				name := fmt.Sprint("pat-", round)
				pat.Add(name)
				pat.skills("push", "1 uploaded")
				pat.Remove(name) // or the next push would make up for a lost one
			}
		}()

		ann.Sync()
		pat.skills("pull", fmt.Sprintf(" %d downloaded", rounds+ours))
		for _, name := range pat.Names() {
			pat.Want(name+"/SKILL.md", rig.Skill(name))
			ann.Claude.Want(name+"/SKILL.md", rig.Skill(name))
		}
	})
}
