package oss

import (
	"cmp"
	"encoding/hex"
	"encoding/xml"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// listing is the answer to both kinds of list request.
type listing struct {
	XMLName               xml.Name
	Name                  string
	EncodingType          string `xml:",omitempty"`
	IsTruncated           bool
	NextContinuationToken string `xml:",omitempty"`
	NextKeyMarker         string `xml:",omitempty"`
	NextVersionID         string `xml:"NextVersionIdMarker,omitempty"`
	Entries               []entry

	limit int
}

type entry struct {
	XMLName      xml.Name
	Key          string
	VersionID    string `xml:"VersionId,omitempty"`
	IsLatest     bool
	LastModified time.Time
	ETag         string
	Size         int
}

func (s *Server) listObjects(w http.ResponseWriter, query url.Values) *refusal {
	l, ok := s.newListing("ListBucketResult", query)
	after, err := hex.DecodeString(query.Get("continuation-token"))
	if !ok || err != nil {
		return &refusal{http.StatusBadRequest, "InvalidArgument"}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.keys(query.Get("prefix")) {
		if v, _ := s.latest(key); key > string(after) && !v.marker && l.add("Contents", key, v, true) {
			l.NextContinuationToken = hex.EncodeToString([]byte(key))
		}
	}
	l.send(w)
	return nil
}

func (s *Server) listVersions(w http.ResponseWriter, query url.Values) *refusal {
	l, ok := s.newListing("ListVersionsResult", query)
	if !ok {
		return &refusal{http.StatusBadRequest, "InvalidArgument"}
	}
	afterKey, afterID := query.Get("key-marker"), query.Get("version-id-marker")
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.keys(query.Get("prefix")) {
		begun := key > afterKey
		for i, v := range s.history[key] {
			kind := "Version"
			if v.marker {
				kind = "DeleteMarker"
			}
			if begun && l.add(kind, key, v, i == 0) {
				l.NextKeyMarker, l.NextVersionID = l.encode(key), v.id
			}
			begun = begun || key == afterKey && v.id == afterID
		}
	}
	l.send(w)
	return nil
}

func (s *Server) newListing(name string, query url.Values) (l *listing, ok bool) {
	limit, err := strconv.Atoi(cmp.Or(query.Get("max-keys"), "100"))
	l = &listing{XMLName: xml.Name{Local: name}, Name: s.Bucket, EncodingType: query.Get("encoding-type"), limit: limit}
	return l, err == nil && limit > 0 && limit <= 1000
}

// add reports whether there was room.
func (l *listing) add(kind, key string, v version, latest bool) bool {
	if l.IsTruncated = len(l.Entries) == l.limit; l.IsTruncated {
		return false
	}
	l.Entries = append(l.Entries, entry{xml.Name{Local: kind}, l.encode(key), v.id, latest, v.modified, v.etag, len(v.data)})
	return true
}

func (l *listing) encode(key string) string {
	if l.EncodingType == "url" {
		return escape(key)
	}
	return key
}

func (l *listing) send(w http.ResponseWriter) {
	if !l.IsTruncated {
		l.NextContinuationToken, l.NextKeyMarker, l.NextVersionID = "", "", ""
	}
	w.Header().Set("Content-Type", "application/xml")
	_ = xml.NewEncoder(w).Encode(l) // the client has gone
}
