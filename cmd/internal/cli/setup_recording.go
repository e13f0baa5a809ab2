package cli

import (
	"context"
	"strconv"
	"strings"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"skillclaw/platform/config"
)

const evolveUsage = "the `MODE` of evolution: auto (your skills here, the group's by its server), daemon (both here), remote or off"

func recordingFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("transcripts", false, "record sessions from agents' own transcripts; --transcripts=false stops")
	cmd.Flags().String("sessions", "", "`WHAT` the group gets of recorded sessions: full (redacted), lessons (summarized here), or off")
	cmd.Flags().String("evolve", "", evolveUsage)
}

func (s *setup) readRecording(f flagValues) error {
	s.transcripts, s.sessions = s.saved.Capture.Transcripts, s.saved.Sharing.Sessions
	if f.given("transcripts") {
		s.transcripts = f.on("transcripts")
	}
	if s.evolve = s.saved.Evolve.Mode; f.given("evolve") {
		s.evolve = strings.ToLower(f.text("evolve"))
	}
	if f.given("sessions") {
		s.sessions = strings.ToLower(f.text("sessions"))
	}
	return nil
}

func (s *setup) askRecording(ctx context.Context) error {
	about := "Skills improve from what your agents did. This reads the logs that they keep anyway, and changes none of their settings. " +
		"A session holds your prompts, the code that was read and what commands printed, less the secrets that can be recognized."
	if !s.sharing() {
		about += "\nWho reads them: " + s.readers() + "."
	}
	fields := []huh.Field{selectField("Record sessions from your agents' transcripts?", about, &s.transcripts,
		huh.NewOption("Yes (recommended)", true), huh.NewOption("No", false))}
	if s.sharing() {
		options := []huh.Option[string]{
			huh.NewOption("Everyone who can read the group's store, and its evolve model", "full"),
			huh.NewOption("Only me"+s.ownReader("my"), "off"),
		}
		if s.sessions == "lessons" || s.hasEvolveModel() {
			options = append(options, huh.NewOption("The group, but only as lessons summarized on this machine", "lessons"))
		}
		fields = append(fields, selectField("Who may read what is recorded, from transcripts or the proxy?",
			"The group's skills improve only from the sessions that it gets.", &s.sessions, options...))
		if s.hasEvolveModel() && (s.evolve == "auto" || s.evolve == "daemon") {
			fields = append(fields, selectField("Who improves the group's skills?", "One machine or server is enough for a group, and pays for its model.", &s.evolve,
				huh.NewOption("Its evolve server, or another member", "auto"), huh.NewOption("This machine, with my model", "daemon")))
		}
	}
	return askPage(ctx, fields...)
}

// readers says who will read recorded sessions.
func (s *setup) readers() string {
	switch {
	case !s.sharing() || s.sessions == "off" || s.sessions == "lessons" && !s.hasEvolveModel():
		return "only you" + s.ownReader("your")
	case s.sessions == "lessons":
		return "you" + s.ownReader("your") + "; the group gets lessons from them"
	}
	return "all who can read the group's store, and its evolve model"
}

func (s *setup) hasEvolveModel() bool {
	own := s.saved.Evolve.LLM
	return hasProvider(s.model) || hasProvider(own) && serverOf(own) != serverOf(s.saved.LLM)
}

// ownReader names the model that evolution on this machine sends sessions to, if there is one.
func (s *setup) ownReader(whose string) string {
	if s.evolve == "off" || s.evolve == "remote" || !s.hasEvolveModel() {
		return ""
	}
	return ", and " + whose + " model when it improves skills"
}

func (s *setup) describeRecording() string {
	var sources []string
	if s.transcripts {
		sources = append(sources, "agents' transcripts")
	}
	switch proxied := len(s.routed)+len(s.offered) > 0; {
	case !s.saved.Record.Enabled && !s.transcripts:
		return "nothing, since record.enabled is false"
	case s.saved.Record.Enabled && proxied:
		sources = append(sources, "what passes through the proxy")
	case !s.transcripts:
		sources = append(sources, "nothing, unless you point an agent at the proxy")
	}
	return strings.Join(sources, ", and ") + "\nread by " + s.readers()
}

func (s *setup) recordingSettings() (settings []config.Setting) {
	if s.transcripts != s.saved.Capture.Transcripts {
		settings = settingsIn("capture.", "transcripts", strconv.FormatBool(s.transcripts))
	}
	if s.sessions != s.saved.Sharing.Sessions {
		settings = append(settings, settingsIn("sharing.", "sessions", s.sessions)...)
	}
	if s.evolve != s.saved.Evolve.Mode {
		settings = append(settings, settingsIn("evolve.", "mode", s.evolve)...)
	}
	return settings
}
