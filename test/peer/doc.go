// Package peer runs the real Python SkillClaw in one group with this one, on a
// directory and on MinIO, on a network with no way out.
//
// The tests need root for that network, and the Python client with boto3:
//
//	SKILLCLAW_TEST_PYTHON=/path/to/its/skillclaw go test -tags peer ./test/peer
//
// SKILLCLAW_TEST_MINIO names the MinIO program.
//
// Other tests compare task suites and graders with those of the wikiskill package.
// They need only that, in a virtual environment:
//
//	SKILLCLAW_TEST_WIKISKILL=/path/to/its/wikiskill go test -tags peer -run WikiSkill ./test/peer
package peer
