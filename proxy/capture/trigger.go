package capture

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"
)

const (
	triggerTries   = 3
	triggerTimeout = 5 * time.Minute // the server answers when its cycle is over
)

// trigger tells the evolve server that sessions wait. Uploads that come meanwhile share the next call.
func (r *Recorder) trigger() {
	u := &r.uploader
	if r.settings.Load().Server == "" {
		return
	}
	u.again.Store(true)
	select {
	case u.triggering <- struct{}{}:
	default:
		return
	}
	go func() {
		u.again.Store(false)
		if err := r.callServer(r.settings.Load()); err != nil && r.ctx.Err() == nil {
			r.opts.Log.Warn("the evolve server was not told of new sessions, and finds them at its next cycle", "error", err)
		}
		if <-u.triggering; u.again.Load() && r.ctx.Err() == nil {
			r.trigger()
		}
	}()
}

func (u *uploader) awaitTrigger(ctx context.Context) {
	select {
	case u.triggering <- struct{}{}:
	case <-ctx.Done():
	}
}

func (r *Recorder) callServer(s *Settings) (err error) {
	for try := range triggerTries {
		select {
		case <-r.ctx.Done():
			return r.ctx.Err()
		case <-time.After(time.Duration(try) * time.Second):
		}
		if err = post(r.ctx, s.Server, s.ServerToken); err == nil {
			return r.opts.Library().Stir(r.ctx) // it may have published something
		}
	}
	return err
}

func post(ctx context.Context, server, token string) error {
	ctx, cancel := context.WithTimeout(ctx, triggerTimeout)
	defer cancel()
	address, err := url.JoinPath(server, "trigger")
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		return errors.New(reply.Status)
	}
	return nil
}
