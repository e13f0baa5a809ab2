package llm

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// endpoints has the path below the base at which each protocol takes a completion.
var endpoints = map[string]string{chat: "/chat/completions", responses: "/responses", messages: "/messages"}

var endsInVersion = regexp.MustCompile(`/v\d\w*$`)

// parseBase reads api_base as people write it, and returns it with the protocol that it speaks.
// Its errors never quote text, which may hold a key.
func parseBase(text, mode string) (*url.URL, string, error) {
	if endpoints[mode] == "" {
		return nil, "", fmt.Errorf("api_mode %q is not chat, responses or messages", mode)
	}
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, "", errors.New("api_base is not an address that starts with https:// or http://, such as https://api.openai.com/v1")
	}
	if u.User != nil {
		return nil, "", errors.New("api_base holds a user name or a password; put the credential in api_key")
	}
	u.Host, u.Fragment = strings.ToLower(u.Host), ""
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")

	for protocol, endpoint := range endpoints {
		if path, pasted := strings.CutSuffix(u.Path, endpoint); pasted {
			u.Path, u.RawPath = path, strings.TrimSuffix(u.RawPath, endpoint)
			if mode == chat { // the default, so the address knows better
				mode = protocol
			}
			return u, mode, nil
		}
	}
	if u.Path == "" {
		u.Path = presetPath(u.Host)
	}
	// Anthropic's clients add /v1 themselves, so vendors publish their Messages addresses without it.
	if mode == messages && !endsInVersion.MatchString(u.Path) {
		u.Path += "/v1"
	}
	return u, mode, nil
}

// presetPath returns where a known host serves its API.
func presetPath(host string) string {
	for _, p := range Presets {
		if path, ok := strings.CutPrefix(p.Base, "https://"+host+"/"); ok {
			return "/" + path
		}
	}
	return ""
}
