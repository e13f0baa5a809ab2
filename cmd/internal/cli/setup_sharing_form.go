package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"skillclaw/cmd/internal/spaces"
)

func (s *setup) askSharing(ctx context.Context) error {
	way, saved := s.sharingWay(), s.savedGroup()
	options := []huh.Option[string]{
		huh.NewOption("No: they are for my own agents", "none"),
		huh.NewOption("Join a group with an invitation", "invitation"),
		huh.NewOption("Through a directory, such as a network share", "directory"),
		huh.NewOption("Through a bucket: S3, R2, MinIO or OSS", "bucket"),
	}
	if saved != (spaces.Address{}) {
		options[0].Key = "No: leave the group, and keep its skills as my own"
		options = slices.Insert(options, 0, huh.NewOption("Stay in "+printable(saved.String()), "stay"))
	}
	err := askPage(ctx, selectField("Share skills with other people?",
		"Members of a group can change the skills that your agents use. Your new skills go to it too.", &way, options...))
	if err != nil {
		return err
	}
	servers := s.group.Servers()
	switch way {
	case "none", "stay":
		s.group, s.shareSkills, s.memberKeys = spaces.Address{}, false, map[string]string{}
		if way == "stay" {
			s.group = saved
		}
		return nil
	case "invitation":
		err = s.askInvitation(ctx)
	case "directory":
		s.startGroup(true)
		err = askPage(ctx, s.directoryField(), s.groupField())
	case "bucket":
		err = s.askBucket(ctx)
	}
	if err != nil {
		return err
	}
	if s.group.Servers() != servers { // what was typed for one server must not go to another
		maps.DeleteFunc(s.memberKeys, func(key, _ string) bool { return key != "user_alias" })
	}
	return s.askMember(ctx)
}

// sharingWay returns the answer to start from.
func (s *setup) sharingWay() string {
	switch {
	case !s.sharing():
		return "none"
	case s.group == s.savedGroup():
		return "stay"
	case !s.founding:
		return "invitation"
	case s.group.Backend == "local":
		return "directory"
	}
	return "bucket"
}

func (s *setup) directoryField() huh.Field {
	return textField("Directory", "Every member must be able to write to it.", &s.group.Root).Validate(required("a directory"))
}

func (s *setup) groupField() huh.Field {
	return textField("Group", "Its folder there.", &s.group.ID).Validate(required("a name"))
}

func (s *setup) askInvitation(ctx context.Context) error {
	code := ""
	if s.sharingWay() == "invitation" {
		code = s.group.Invitation()
	}
	err := askPage(ctx, textField("Invitation", "A member prints it with `skillclaw group invite`.", &code).Validate(func(code string) error {
		_, err := spaces.ParseInvitation(code)
		return err
	}))
	if err != nil {
		return err
	}
	s.founding = false
	if s.group, err = spaces.ParseInvitation(code); err != nil || s.group.Backend != "local" {
		return err
	}
	return askPage(ctx, s.directoryField()) // it may be mounted elsewhere here
}

func (s *setup) askBucket(ctx context.Context) error {
	s.startGroup(false)
	err := askPage(ctx,
		textField("Bucket", "", &s.group.Bucket).Validate(required("a bucket")),
		textField("Endpoint", "Leave it empty for AWS.", &s.group.Endpoint),
		textField("Region", "Most services need none.", &s.group.Region),
		s.groupField())
	s.settleBucket()
	return err
}

// askMember asks who this member is, to the store and to the group.
func (s *setup) askMember(ctx context.Context) error {
	if s.group.Bucket != "" {
		about := "For " + printable(cmp.Or(s.group.Endpoint, "AWS")) + ". Leave both empty to use what is saved for it, or the cloud's usual credentials."
		if err := s.askLogin(ctx, "access_key_id", "secret_access_key", textField("Access key ID", about, new(string)), secretField("Secret access key", orVariable, new(string))); err != nil {
			return err
		}
	}
	if server := s.group.Nacos.Server; server != "" {
		about := "For " + printable(server) + ". Leave both empty to use what is saved for it, if anything."
		if err := s.askLogin(ctx, "nacos_username", "nacos_password", textField("Nacos user", about, new(string)), secretField("Password", orVariable, new(string))); err != nil {
			return err
		}
	}
	alias := cmp.Or(s.memberKeys["user_alias"], s.saved.Sharing.UserAlias)
	err := askPage(ctx,
		textField("Your name", "The group sees it on your changes.", &alias).Validate(required("a name")),
		selectField("Share the skills that are here already?", "`skillclaw skills push NAME` shares one at any time.", &s.shareSkills,
			huh.NewOption("No: keep them personal", false),
			huh.NewOption("Yes: all that are not marked private", true)))
	s.memberKeys["user_alias"] = alias
	return err
}

// askLogin asks for two of the member's keys. An empty answer sets nothing.
func (s *setup) askLogin(ctx context.Context, userKey, secretKey string, userField, passwordField *huh.Input) error {
	user, secret := s.memberKeys[userKey], s.memberKeys[secretKey]
	err := askPage(ctx, userField.Value(&user), passwordField.Value(&secret))
	for key, value := range map[string]string{userKey: user, secretKey: secret} {
		if s.memberKeys[key] = value; strings.TrimSpace(value) == "" {
			delete(s.memberKeys, key)
		}
	}
	return err
}
