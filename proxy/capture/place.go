package capture

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
	"skillclaw/proxy/session"
	"skillclaw/syncd/store"
)

const (
	storeTimeout = 30 * time.Second
	slowestLink  = 50 << 10  // bytes a second, for the time that a large file is given
	largestFile  = 256 << 20 // none of ours comes near it
	mostNames    = 4
)

func (p Place) folder() string { return p.Prefix + "/sessions/" }

func (p Place) key(name string) string { return p.folder() + name + ".json" }

var plainID = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,127}$`)

// fileName returns a session's id, or a hash of one that can't be a file's name everywhere.
func fileName(id string) string {
	if plainID.MatchString(id) && skill.CheckName(id) == nil && secret.Redact(id) == id {
		return id
	}
	return fmt.Sprintf("session-%.16s", skill.Sum([]byte(id)))
}

// create stores a file under a name that is free, once, whatever became of the earlier tries.
// It calls note with each new name before it tries that.
func (p Place) create(ctx context.Context, file *session.File, tried []location, note func(location) error) error {
	base := file.Conversation
	if file.Part > 1 {
		base = fmt.Sprintf("%s-%d", base, file.Part)
	}
	name, noted := base, false
	if last := len(tried) - 1; last >= 0 && tried[last].Place == p.ID {
		name, noted = tried[last].Name, true
	}
	for range mostNames {
		if !noted {
			if err := note(location{p.ID, p.Label, name}); err != nil {
				return err
			}
		}
		file.ID = name
		if stored, err := p.try(ctx, name, file); stored || err != nil {
			return err
		}
		name, noted = fmt.Sprintf("%s-%.8s", base, strings.ToLower(rand.Text())), false
	}
	return errors.New("it says that every name is taken")
}

// try reports whether the file is stored under a name, now or already.
func (p Place) try(ctx context.Context, name string, file *session.File) (bool, error) {
	data := encode(file)
	ctx, cancel := context.WithTimeout(ctx, storeTimeout+time.Duration(len(data)/slowestLink)*time.Second)
	defer cancel()
	if err := p.Store.Create(ctx, p.key(name), data); !errors.Is(err, store.ErrExists) {
		return err == nil, err
	}
	return p.holds(ctx, name, file.UploadID)
}

// holds reports whether the file of a name is the upload with an id, and not somebody else's.
func (p Place) holds(ctx context.Context, name, id string) (bool, error) {
	data, err := p.Store.Get(ctx, p.key(name), largestFile)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrTooLarge) {
		return false, nil
	}
	return err == nil && gjson.GetBytes(data, "upload_id").Str == id, err
}

// erase deletes an upload, what evolution made of it, and what a versioned bucket keeps of both.
func (p Place) erase(ctx context.Context, name, conversation, id string) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	ours, err := p.holds(ctx, name, id)
	if ours {
		err = p.Store.Delete(ctx, p.key(name))
	}
	if err != nil {
		return err
	}
	finding := p.Prefix + "/" + session.Findings + session.FindingID(conversation, id)
	return cmp.Or(p.Store.Delete(ctx, finding), p.Store.DropOld(ctx, p.key(name)), p.Store.DropOld(ctx, finding))
}

// sweep deletes the sessions and findings that have been in the store too long, whoever put them there.
func (p Place) sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*storeTimeout)
	defer cancel()
	files, err := p.Store.List(ctx, p.folder())
	files = slices.DeleteFunc(files, func(f store.Info) bool { return !strings.HasSuffix(f.Key, ".json") })
	findings, listErr := p.Store.List(ctx, p.Prefix+"/"+session.Findings)
	err = cmp.Or(err, listErr)
	for _, f := range append(files, findings...) {
		if err == nil && time.Since(f.Modified) > keepFor {
			if err = p.Store.Delete(ctx, f.Key); err == nil {
				_ = p.Store.DropOld(ctx, f.Key) // a member may well lack that right, and the bucket's own rules remain
			}
		}
	}
	return err
}
