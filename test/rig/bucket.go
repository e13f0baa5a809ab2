//go:build linux

package rig

import "skillclaw/test/fake/front"

// UseBucket configures a bucket as the store of a section, "sharing" or
// "personal". The group is "team". It applies at the next start.
func (m *Machine) UseBucket(section string, s *front.Server) {
	m.t.Helper()
	for key, value := range map[string]string{
		"endpoint": s.Endpoint, "bucket": s.Bucket, "region": s.Region,
		"access_key_id": s.AccessKeyID, "secret_access_key": s.SecretAccessKey,
	} {
		m.MustRun("config", section+"."+key, value)
	}
	if section == "sharing" {
		m.MustRun("config", "sharing.group_id", "team")
		m.MustRun("config", "sharing.enabled", "true")
	}
}
