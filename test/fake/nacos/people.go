package nacos

import (
	"maps"
	"slices"
)

// This file has what other clients, reviewers and administrators do. None of it counts as a request.

// with runs an action on a skill that must exist.
func (s *Server) with(name string, act func(*skill) error) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	k, err := s.find(name)
	if err == nil {
		err = act(k)
	}
	if err != nil {
		s.t.Errorf("in Nacos: %v", err)
	}
}

// edit is with, for an action that shows in the listing.
func (s *Server) edit(name string, act func(*skill) error) {
	s.t.Helper()
	s.with(name, func(k *skill) error {
		k.Updated = s.tick()
		return act(k)
	})
}

// Draft uploads files over any draft.
func (s *Server) Draft(name string, files Files) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.upload(zipFiles(name, files), "", true); err != nil {
		s.t.Errorf("in Nacos: %v", err)
	}
}

// Release puts the draft online as the latest version, with no review.
func (s *Server) Release(name string) {
	s.t.Helper()
	s.edit(name, func(k *skill) error { return k.submit(k.Editing, false) })
}

// Push publishes files as the Python client does: over any draft, and whatever they were based on.
func (s *Server) Push(name string, files Files) {
	s.t.Helper()
	s.Draft(name, files)
	s.Release(name)
}

// Tamper adds a file to the latest version that no upload could.
func (s *Server) Tamper(name, file, data string) {
	s.t.Helper()
	s.edit(name, func(k *skill) error {
		v, err := k.version(k.Labels["latest"])
		if err == nil {
			v.files[file] = data
		}
		return err
	})
}

// Approve ends the running review. That does not show in the listing.
func (s *Server) Approve(name string) { s.t.Helper(); s.judge(name, "APPROVED") }

// Reject ends the running review.
func (s *Server) Reject(name string) { s.t.Helper(); s.judge(name, "REJECTED") }

func (s *Server) judge(name, verdict string) {
	s.t.Helper()
	s.with(name, func(k *skill) error {
		v, err := k.version(k.Reviewing)
		if err != nil {
			return err
		}
		v.setVerdict(verdict)
		if v.Status = "reviewed"; verdict == "REJECTED" && s.opts.Older {
			k.backToDraft(v)
		}
		return nil
	})
}

// DeleteDraft discards the draft.
func (s *Server) DeleteDraft(name string) {
	s.t.Helper()
	s.edit(name, func(k *skill) error { k.deleteDraft(); return nil })
}

// Delete removes a skill with all its versions.
func (s *Server) Delete(name string) {
	s.t.Helper()
	s.with(name, func(*skill) error { delete(s.skills, name); return nil })
}

// SetEnabled puts a whole skill online or takes it offline.
func (s *Server) SetEnabled(name string, enabled bool) {
	s.t.Helper()
	s.edit(name, func(k *skill) error { k.Enabled = enabled; return nil })
}

// SetLabel points a label at a version.
func (s *Server) SetLabel(name, label, number string) {
	s.t.Helper()
	s.edit(name, func(k *skill) error { k.Labels[label] = number; return nil })
}

// SetScope makes a skill PUBLIC or PRIVATE.
func (s *Server) SetScope(name, scope string) {
	s.t.Helper()
	s.edit(name, func(k *skill) error { k.Scope = scope; return nil })
}

// Skill is a copy of a skill's state.
type Skill struct {
	Enabled  bool
	Scope    string
	Labels   map[string]string
	Versions []string         // oldest first, as in "0.0.1 online"
	Files    map[string]Files // by number
}

// Latest returns what a client that pulls the skill gets.
func (k Skill) Latest() Files { return k.Files[k.Labels["latest"]] }

// Skill returns a skill's state, which is zero if it is absent.
func (s *Server) Skill(name string) Skill {
	s.mu.Lock()
	defer s.mu.Unlock()
	k := s.skills[name]
	if k == nil {
		return Skill{}
	}
	state := Skill{Enabled: k.Enabled, Scope: k.Scope, Labels: maps.Clone(k.Labels), Files: map[string]Files{}}
	for _, v := range k.Versions {
		state.Versions = append(state.Versions, v.Number+" "+v.Status)
		state.Files[v.Number] = maps.Clone(v.files)
	}
	return state
}

// WantVersions fails the test unless the skill has these versions, oldest first, as in "0.0.1 online".
func (s *Server) WantVersions(name string, want ...string) {
	s.t.Helper()
	if got := s.Skill(name).Versions; !slices.Equal(got, want) {
		s.t.Fatalf("Nacos has %q of %s, want %q", got, name, want)
	}
}
