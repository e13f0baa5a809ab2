package store

import "context"

// Unavailable returns a store that answers every call with err, as one that is down does.
func Unavailable(err error) Store { return unavailable{err} }

type unavailable struct{ err error }

func (u unavailable) Get(context.Context, string, int64) ([]byte, error)  { return nil, u.err }
func (u unavailable) Create(context.Context, string, []byte) error        { return u.err }
func (u unavailable) Put(context.Context, string, []byte) (string, error) { return "", u.err }
func (u unavailable) Stat(context.Context, string) (Info, error)          { return Info{}, u.err }
func (u unavailable) List(context.Context, string) ([]Info, error)        { return nil, u.err }
func (u unavailable) Delete(context.Context, string) error                { return u.err }
func (u unavailable) DropOld(context.Context, string) error               { return u.err }
