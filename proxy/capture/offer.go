package capture

import (
	"slices"

	"skillclaw/proxy/session"
)

// heed makes a session personal if its model has been given a personal skill in full.
func (r *Recorder) heed(s *record, offer session.Offer) {
	if s.Group != "" && offer.Full && slices.ContainsFunc(offer.Skills, func(o session.Offered) bool { return o.Personal }) {
		s.Group, s.Doubts = "", nil
		r.queue.save(s)
	}
}

// noteOffer adds to a turn what the proxy put in its request. A skill in full is a use, once in each part.
func (r *Recorder) noteOffer(s *record, t *session.Turn, offer session.Offer) {
	r.heed(s, offer)
	for _, o := range offer.Skills {
		if o.Personal && s.Group != "" || s.Forgotten {
			continue
		}
		t.Injected = append(t.Injected, o.Name)
		if offer.Full && (!s.open() || !slices.Contains(s.Skills, o.Name)) {
			t.Given = append(t.Given, o.Use)
		}
		if offer.Full && !slices.Contains(s.Skills, o.Name) {
			s.Skills = append(s.Skills, o.Name)
		}
	}
}
