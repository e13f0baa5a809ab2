package spaces

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"skillclaw/platform/config"
)

const invitationPrefix = "skillclaw1_"

// Invitation returns the address as one word.
func (a Address) Invitation() string {
	data, _ := json.Marshal(a)
	return invitationPrefix + base64.RawURLEncoding.EncodeToString(data)
}

// ParseInvitation reads an invitation, which a mail program may have wrapped.
func ParseInvitation(code string) (a Address, err error) {
	encoded, ok := strings.CutPrefix(strings.Join(strings.Fields(code), ""), invitationPrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil || json.Unmarshal(data, &a) != nil || a.ID == "" {
		return a, errors.New("that is not a whole invitation; a member makes one with `skillclaw group invite`")
	}
	return a, nil
}

// Servers names the servers that a member signs in to, other than AWS.
func (a Address) Servers() string {
	return strings.Join(strings.Fields(a.Endpoint+" "+a.Nacos.Server), " and ")
}

// Settings returns the keys that make a the group in place of old. Credentials
// that were given for another server are cleared, so that an invitation can't collect them.
func (a Address) Settings(old config.Sharing) []config.Setting {
	skillBackend := ""
	if a.Nacos.Server != "" {
		skillBackend = "nacos"
	}
	pairs := [][2]string{
		{"enabled", "true"}, {"backend", a.Backend}, {"local_root", a.Root}, {"endpoint", a.Endpoint}, {"bucket", a.Bucket},
		{"region", a.Region}, {"group_id", a.ID}, {"skill_backend", skillBackend}, {"session_backend", ""},
		{"nacos_server", a.Nacos.Server}, {"nacos_namespace_id", a.Nacos.Namespace}, {"nacos_label", a.Nacos.Label},
		{"nacos_publish_mode", a.Nacos.PublishMode},
	}
	if a.Backend == "" {
		pairs[1][1] = "nacos"
	}
	if old.Bucket+old.Endpoint != "" && (a.Bucket == "" || strings.TrimRight(old.Endpoint, "/") != a.Endpoint) {
		pairs = append(pairs, [2]string{"access_key_id"}, [2]string{"secret_access_key"}, [2]string{"session_token"})
	}
	if old.Nacos.Server != "" && strings.TrimRight(old.Nacos.Server, "/") != a.Nacos.Server {
		pairs = append(pairs, [2]string{"nacos_access_token"}, [2]string{"nacos_username"}, [2]string{"nacos_password"})
	}
	settings := make([]config.Setting, len(pairs))
	for i, pair := range pairs {
		settings[i] = config.Setting{Key: "sharing." + pair[0], Value: pair[1]}
	}
	return settings
}
