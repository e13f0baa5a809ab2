//go:build linux

package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
)

// ServerBinary returns the path of the skillclaw-evolve-server that Main built.
func ServerBinary() string { return filepath.Join(filepath.Dir(Binary()), "skillclaw-evolve-server") }

// A Cycle is the summary that the evolve server gives of one.
type Cycle struct {
	Sessions   int
	Uploaded   int  `json:"uploaded_skills"`
	Queued     int  `json:"candidates_queued"`
	HadError   bool `json:"had_processing_error"`
	Errors     []string
	Stopped    string
	Evolutions []Evolution
}

// An Evolution is a proposal in a Cycle.
type Evolution struct {
	ID                        string `json:"proposal_id"`
	Skill                     string `json:"skill_name"`
	Job                       string `json:"validation_job_id"`
	Action, Status, Why, Diff string
}

// Evolve runs the evolve server for one cycle, which may have failures.
func (m *Machine) Evolve(args ...string) (c Cycle) {
	m.t.Helper()
	result := m.Exec(ServerBinary(), append(args, "--once")...)
	if err := json.Unmarshal([]byte(result.Stdout), &c); err != nil || c.HadError != (result.Err != nil) {
		m.t.Fatalf("the server's summary and its exit status disagree (%v, %v):\n%s", err, result.Err, result)
	}
	return c
}

// A Server is a program that runs until it is stopped.
type Server struct {
	*exec.Cmd
	machine *Machine
	log     string
}

// Serve starts the evolve server, which is ended with the test.
func (m *Machine) Serve(args ...string) *Server { return m.background(ServerBinary(), args) }

func (m *Machine) background(program string, args []string) *Server {
	m.t.Helper()
	log, err := os.CreateTemp(m.root.Path, "server")
	Check(m.t, err)
	defer log.Close()
	s := &Server{m.Command(context.Background(), program, args...), m, log.Name()}
	s.Stdout, s.Stderr = log, log
	Check(m.t, s.Start())
	m.t.Cleanup(func() {
		if s.ProcessState == nil {
			s.Signal(syscall.SIGKILL)
			_ = s.Wait()
		}
	})
	return s
}

// Signal sends one.
func (s *Server) Signal(sig syscall.Signal) { Check(s.machine.t, s.Process.Signal(sig)) }

// Log returns what the server has logged.
func (s *Server) Log() string {
	data, err := os.ReadFile(s.log)
	Check(s.machine.t, err)
	return string(data)
}

// Await waits until the log matches a pattern, and returns the last of its groups.
func (s *Server) Await(pattern string) (found string) {
	s.machine.t.Helper()
	Eventually(s.machine.t, func() error {
		m := regexp.MustCompile(pattern).FindStringSubmatch(s.Log())
		if m == nil {
			return fmt.Errorf("the server has not logged %s:\n%s", pattern, s.Log())
		}
		found = m[len(m)-1]
		return nil
	})
	return found
}

// URL waits until the server listens, and returns its address on loopback.
func (s *Server) URL() string {
	return "http://127.0.0.1:" + s.Await(`msg=listening address=\S*:(\d+)`)
}
