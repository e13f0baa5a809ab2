package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"skillclaw/evolve"
	"skillclaw/platform/llm"
)

type metrics struct {
	registry                         *prometheus.Registry
	cycles, proposals, calls, tokens *prometheus.CounterVec
	sessions, failures               prometheus.Counter
	lastCycle, cycleSeconds          prometheus.Gauge
	callSeconds                      prometheus.Histogram
}

func newMetrics(budget *llm.Budget) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	f := promauto.With(prometheus.WrapRegistererWithPrefix("skillclaw_evolve_", m.registry))
	m.cycles = f.NewCounterVec(prometheus.CounterOpts{Name: "cycles_total", Help: "Cycles, by whether any work failed."}, []string{"result"})
	m.proposals = f.NewCounterVec(prometheus.CounterOpts{Name: "proposals_total", Help: "Proposals that were made or ended."}, []string{"action", "status"})
	m.calls = f.NewCounterVec(prometheus.CounterOpts{Name: "model_calls_total", Help: "Calls to the model."}, []string{"prompt", "result"})
	m.tokens = f.NewCounterVec(prometheus.CounterOpts{Name: "model_tokens_total", Help: "Tokens, in and out."}, []string{"prompt"})
	m.sessions = f.NewCounter(prometheus.CounterOpts{Name: "sessions_total", Help: "Sessions taken from the inbox."})
	m.failures = f.NewCounter(prometheus.CounterOpts{Name: "failures_total", Help: "Pieces of work that failed and were kept."})
	m.lastCycle = f.NewGauge(prometheus.GaugeOpts{Name: "last_cycle_timestamp_seconds", Help: "When the last cycle ended."})
	m.cycleSeconds = f.NewGauge(prometheus.GaugeOpts{Name: "last_cycle_duration_seconds", Help: "How long it took."})
	m.callSeconds = f.NewHistogram(prometheus.HistogramOpts{Name: "model_call_duration_seconds", Help: "How long calls take.", Buckets: prometheus.ExponentialBuckets(0.5, 2, 10)})
	f.NewGaugeFunc(prometheus.GaugeOpts{Name: "tokens_today", Help: "Tokens that count towards today's limit."}, func() float64 { return float64(budget.Today().Tokens) })
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func result(failed bool) string {
	if failed {
		return "error"
	}
	return "ok"
}

func (m *metrics) called(c llm.Call) {
	m.calls.WithLabelValues(c.Name, result(c.Err != nil)).Inc()
	m.tokens.WithLabelValues(c.Name).Add(float64(c.Tokens))
	m.callSeconds.Observe(c.Took.Seconds())
}

func (m *metrics) cycled(r evolve.Report) {
	m.cycles.WithLabelValues(result(r.HadError)).Inc()
	m.sessions.Add(float64(r.Sessions))
	m.failures.Add(float64(r.Failed))
	m.lastCycle.SetToCurrentTime()
	m.cycleSeconds.Set(r.Elapsed)
	for _, e := range r.Evolutions {
		m.proposals.WithLabelValues(string(e.Action), string(e.Status)).Inc()
	}
}
