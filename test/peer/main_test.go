//go:build linux && peer

package peer

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"skillclaw/test/fake/front"
	"skillclaw/test/fake/minio"
	"skillclaw/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.LoopbackOnly) }

// sharing is the section of the configuration that names a store. Both clients read the same keys.
type sharing map[string]any

func bucket(s *front.Server) sharing {
	return sharing{
		"backend": "s3", "endpoint": s.Endpoint, "bucket": s.Bucket, "region": s.Region,
		"access_key_id": s.AccessKeyID, "secret_access_key": s.SecretAccessKey,
	}
}

// onEachStore runs a test in an empty group on each kind of store. The fake S3 is
// not one: it keeps a replaced object's checksum, so boto3 refuses what we write over.
func onEachStore(t *testing.T, test func(*testing.T, sharing)) {
	if os.Getenv("SKILLCLAW_TEST_PYTHON") == "" {
		rig.Missing(t, "SKILLCLAW_TEST_PYTHON is not set")
	}
	rig.NeedLoopbackOnly(t)
	for name, start := range map[string]func(*testing.T) sharing{
		"directory": func(t *testing.T) sharing { return sharing{"backend": "local", "local_root": rig.TempDir(t).Path} },
		"MinIO":     func(t *testing.T) sharing { return bucket(minio.Start(t).Server) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

// machine makes a machine whose configuration has the store, and any other sections.
func machine(t *testing.T, name string, store sharing, config map[string]any, agents ...string) *rig.Machine {
	m := rig.NewMachine(t, name, agents...)
	m.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	section := sharing{"enabled": true, "group_id": "team", "user_alias": name}
	maps.Copy(section, store)
	config["sharing"] = section
	text, err := json.Marshal(config) // JSON is YAML
	rig.Check(t, err)
	m.State.WriteMode("config.yaml", string(text), 0o600)
	return m
}

// newAnn starts our daemon.
func newAnn(t *testing.T, store sharing) *rig.Machine {
	m := machine(t, "ann", store, map[string]any{}, "claude", "hermes")
	m.Mount(rig.Plain)
	m.Sync()
	return m
}

// python is a person who runs the Python client. The Dir is their skills folder.
type python struct {
	rig.Dir
	t       *testing.T
	machine *rig.Machine
}

// newPat makes such a person, with their skills in a folder below their home.
func newPat(t *testing.T, store sharing, folder string) python {
	m := machine(t, "pat", store, map[string]any{"claw_type": "none", "skills": map[string]string{"dir": "~/" + folder}})
	return python{m.Home.Mkdir(folder), t, m}
}

// skills runs one of the client's skills commands, and requires that it prints a text.
func (p python) skills(command, want string) {
	p.t.Helper()
	result := p.machine.Exec(os.Getenv("SKILLCLAW_TEST_PYTHON"), "skills", command)
	rig.Check(p.t, result.Err)
	if !strings.Contains(result.Stdout, want) {
		p.t.Fatalf("skills %s should print %q:\n%s", command, want, result)
	}
}
