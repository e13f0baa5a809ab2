package nacos

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

type handler func(*Server, *http.Request) (any, error)

var routes = map[string]handler{
	"GET /list":             (*Server).list,
	"GET /":                 (*Server).detail,
	"GET /version/download": (*Server).download,
	ClientDownload:          (*Server).downloadOnline,
	"POST /upload":          (*Server).receive,
	"DELETE /":              (*Server).remove,

	"POST /submit":  change((*Server).submit),
	"POST /publish": change((*Server).publish),
	"POST /redraft": change((*Server).redraft),
	"DELETE /draft": change((*Server).deleteDraft),
	"PUT /labels":   change((*Server).setLabels),
	"PUT /scope":    change((*Server).setScope),
	"POST /online":  change(setOnline(true)),
	"POST /offline": change(setOnline(false)),
}

// change makes a route of an operation on an existing skill.
func change(apply func(*Server, *skill, *http.Request) error) handler {
	return func(s *Server, r *http.Request) (any, error) {
		k, err := s.find(r.FormValue("skillName"))
		if err == nil {
			err = apply(s, k, r)
		}
		if err == nil {
			k.Updated = s.tick()
		}
		return "ok", err
	}
}

func (s *Server) find(name string) (*skill, error) {
	if k := s.skills[name]; k != nil {
		return k, nil
	}
	return nil, notFound(name)
}

func (s *Server) list(r *http.Request) (any, error) {
	number, _ := strconv.Atoi(r.FormValue("pageNo"))
	size, _ := strconv.Atoi(r.FormValue("pageSize"))
	if number < 1 || size < 1 {
		return nil, invalid("pageNo and pageSize must be positive")
	}
	all := slices.SortedFunc(maps.Values(s.skills), func(a, b *skill) int { return cmp.Compare(b.Updated, a.Updated) })
	items := []summary{}
	for _, k := range all[min((number-1)*size, len(all)):min(number*size, len(all))] {
		items = append(items, k.summary)
	}
	return map[string]any{"totalCount": len(all), "pageNumber": number, "pagesAvailable": (len(all) + size - 1) / size, "pageItems": items}, nil
}

func (s *Server) detail(r *http.Request) (any, error) {
	k, err := s.find(r.FormValue("skillName"))
	if err != nil {
		return nil, err
	}
	versions := slices.Clone(k.Versions)
	slices.Reverse(versions)
	return skill{k.summary, versions[:min(len(versions), 200)]}, nil
}

func (s *Server) download(r *http.Request) (any, error) {
	k, err := s.find(r.FormValue("skillName"))
	if err != nil {
		return nil, err
	}
	v, err := k.version(r.FormValue("version"))
	if err != nil {
		return nil, err
	}
	return zipFiles(k.Name, v.files), nil
}

func (s *Server) downloadOnline(r *http.Request) (any, error) {
	k, err := s.find(r.FormValue("name"))
	if err != nil {
		return nil, err
	}
	v, err := k.version(cmp.Or(r.FormValue("version"), k.Labels[cmp.Or(r.FormValue("label"), "latest")]))
	if err != nil || !k.Enabled || v.Status != "online" {
		return nil, notFound(k.Name)
	}
	return zipFiles(k.Name, v.files), nil
}

func (s *Server) receive(r *http.Request) (any, error) {
	file, _, err := r.FormFile("file")
	if err != nil {
		return nil, apiError{http.StatusBadRequest, 10000, "file is required"}
	}
	defer file.Close()
	archive, err := io.ReadAll(file)
	if err != nil {
		return nil, invalid("%v", err)
	}
	k, err := s.upload(archive, r.FormValue("targetVersion"), r.FormValue("overwrite") == "true")
	if err != nil {
		return nil, err
	}
	return k.Name, nil
}

func (s *Server) remove(r *http.Request) (any, error) {
	delete(s.skills, r.FormValue("skillName"))
	return "ok", nil
}

func (s *Server) submit(k *skill, r *http.Request) error {
	return k.submit(cmp.Or(r.FormValue("version"), k.Editing), s.opts.Review)
}

func (s *Server) publish(k *skill, r *http.Request) error {
	return k.publish(r.FormValue("version"), !s.opts.Older || r.FormValue("updateLatestLabel") != "false")
}

func (s *Server) redraft(k *skill, r *http.Request) error {
	v, err := k.version(r.FormValue("version"))
	if err != nil {
		return err
	}
	if v.Status != "reviewed" {
		return invalid("version %s is not reviewed", v.Number)
	}
	k.backToDraft(v)
	return nil
}

func (s *Server) deleteDraft(k *skill, _ *http.Request) error {
	k.deleteDraft()
	return nil
}

func (s *Server) setLabels(k *skill, r *http.Request) error {
	labels := map[string]string{}
	if err := json.Unmarshal([]byte(r.FormValue("labels")), &labels); err != nil {
		return invalid("%v", err)
	}
	for label, number := range labels {
		if number == k.Editing || number == k.Reviewing {
			return invalid("label %s can't point to unpublished version %s", label, number)
		}
	}
	k.Labels = labels
	return nil
}

func (s *Server) setScope(k *skill, r *http.Request) error {
	k.Scope = r.FormValue("scope")
	return nil
}

func setOnline(online bool) func(*Server, *skill, *http.Request) error {
	return func(_ *Server, k *skill, r *http.Request) error {
		if r.FormValue("scope") == "skill" || r.FormValue("version") == "" {
			k.Enabled = online
			return nil
		}
		v, err := k.version(r.FormValue("version"))
		if err == nil {
			k.setOnline(v, online)
		}
		return err
	}
}
