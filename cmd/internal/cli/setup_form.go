package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
)

// interview asks about the topics, and then shows all answers until they are saved or given up.
func (s *setup) interview(ctx context.Context, topics []topic) error {
	fmt.Print("SkillClaw setup. Nothing is saved until the end; Ctrl-C leaves.\n\n")
	var err error
	for _, t := range topics {
		if err == nil {
			err = t.ask(s, ctx)
		}
	}
	if err == nil {
		err = s.review(ctx)
	}
	if errors.Is(err, context.Canceled) {
		fmt.Println("Nothing was saved.")
	}
	return err
}

// The steps of a review, besides going back to a topic.
const (
	saveStep     = "save"
	untestedStep = "untested"
	quitStep     = "quit"
)

func (s *setup) review(ctx context.Context) error {
	topics := setupTopics()
	options := []huh.Option[string]{huh.NewOption("Test and save", saveStep)}
	if s.noCheck {
		options[0].Key = "Save"
	}
	for _, t := range topics {
		options = append(options, huh.NewOption("Change: "+strings.ToLower(t.name), t.name))
	}
	options = append(options, huh.NewOption("Quit without saving", quitStep))

	var failure error
	for noCheck := s.noCheck; ; s.noCheck = noCheck {
		step, title, steps := saveStep, "Is this right?", options
		if failure != nil {
			title = "Nothing was saved. What now?"
		}
		if failed, ok := errors.AsType[topicError](failure); ok {
			step, steps = failed.topic, slices.Insert(slices.Clone(options), len(options)-1, huh.NewOption("Save without testing", untestedStep))
		}
		if err := askPage(ctx, selectField(title, s.summary()+"\n", &step, steps...)); err != nil {
			return err
		}
		if step == quitStep {
			return context.Canceled
		}
		if i := slices.IndexFunc(topics, func(t topic) bool { return t.name == step }); i >= 0 {
			if failure = topics[i].ask(s, ctx); failure != nil {
				return failure
			}
			continue
		}
		s.noCheck = noCheck || step == untestedStep
		if failure = s.save(ctx); failure == nil || ctx.Err() != nil {
			return failure
		}
		fmt.Printf("%s\n\n", printable(failure.Error()))
	}
}

// askPage shows some fields, and returns when they are answered. Ctrl-C gives context.Canceled.
func askPage(ctx context.Context, fields ...huh.Field) error {
	err := huh.NewForm(huh.NewGroup(fields...)).WithOutput(os.Stdout).WithTheme(huh.ThemeFunc(formTheme)).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return context.Canceled
	}
	return err
}

// formTheme keeps to the terminal's own colours, which suit its background whatever that is.
func formTheme(dark bool) *huh.Styles {
	t := huh.ThemeBase(dark)
	f := &t.Focused
	f.Title, f.Base = f.Title.Bold(true), f.Base.BorderForeground(lipgloss.Cyan)
	f.SelectSelector, f.SelectedOption = f.SelectSelector.Foreground(lipgloss.Cyan), f.SelectedOption.Foreground(lipgloss.Cyan)
	f.TextInput.Prompt = f.TextInput.Prompt.Foreground(lipgloss.Cyan)
	f.ErrorIndicator, f.ErrorMessage = f.ErrorIndicator.Foreground(lipgloss.Red), f.ErrorMessage.Foreground(lipgloss.Red)
	t.Blurred.Title, t.Blurred.Description = f.Title.Faint(true), f.Description.Faint(true)
	faint := lipgloss.NewStyle().Faint(true)
	t.Help.ShortKey, t.Help.ShortDesc, t.Help.ShortSeparator = faint, faint, faint
	return t
}

func selectField[T comparable](title, about string, value *T, options ...huh.Option[T]) huh.Field {
	return huh.NewSelect[T]().Title(title).Description(about).Options(options...).Value(value)
}

func textField(title, about string, value *string) *huh.Input {
	return huh.NewInput().Title(title).Description(about).Value(value)
}

const orVariable = "Paste it, or write env:NAME to read it from a variable."

func secretField(title, about string, value *string) *huh.Input {
	return textField(title, about, value).EchoMode(huh.EchoModePassword)
}

func required(what string) func(string) error {
	return func(text string) error {
		if strings.TrimSpace(text) == "" {
			return fmt.Errorf("give %s", what)
		}
		return nil
	}
}
