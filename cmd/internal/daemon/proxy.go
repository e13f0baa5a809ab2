package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/platform/web"
	"skillclaw/proxy"
)

// lastReplies is how long a proxy that is ending waits for the replies under way.
const lastReplies = 5 * time.Second

// listening is a proxy at an address. Its handler can be replaced under it.
type listening struct {
	asked   string // the address in the configuration, whose port may be 0
	port    int
	server  *http.Server
	handler atomic.Pointer[proxy.Proxy]
}

func (l *listening) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.handler.Load().ServeHTTP(w, r)
}

func (l *listening) close() {
	ctx, cancel := context.WithTimeout(context.Background(), lastReplies)
	defer cancel()
	if l.server.Shutdown(ctx) != nil {
		_ = l.server.Close()
	}
}

// listen starts the proxy, or gives the one that runs a new configuration. It notes the port in cfg.
func (d *Daemon) listen(cfg *config.Config) error {
	handler, err := d.newProxy(cfg)
	if err != nil {
		return err
	}
	address := net.JoinHostPort(listenHost(cfg), strconv.Itoa(cfg.Proxy.Port))
	if d.proxy != nil && d.proxy.asked != address { // running agents would be left at the old one
		return fmt.Errorf("the proxy is at %s, where agents may be using it; to move it to %s, run `skillclaw stop` first", d.proxyStatus.Load().URL, address)
	}
	if d.proxy == nil {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("the proxy can't start: %w; choose another port with --port or `skillclaw config proxy.port N`", err)
		}
		l := &listening{asked: address, port: listener.Addr().(*net.TCPAddr).Port}
		l.server = &http.Server{Handler: l, ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelWarn)}
		l.handler.Store(handler)
		go func() { _ = l.server.Serve(listener) }() // until it is closed
		d.proxy = l
		d.log.Info("proxying", "address", listener.Addr())
	}
	d.proxy.handler.Store(handler)
	cfg.Proxy.Port = d.proxy.port
	return nil
}

// listenHost keeps a proxy that has no key to this machine.
func listenHost(cfg *config.Config) string {
	if cfg.Proxy.APIKey == "" && !web.IsLoopback(cfg.Proxy.Host) {
		return "127.0.0.1"
	}
	return cfg.Proxy.Host
}

func (d *Daemon) newProxy(cfg *config.Config) (_ *proxy.Proxy, err error) {
	opts := proxy.Options{Key: cfg.Proxy.APIKey.Reveal(), ServedModel: cfg.Proxy.ServedModelName, Reload: d.reloadSkills, Log: d.log}
	if cfg.Proxy.APIKey != "" && opts.Key == "" {
		return nil, fmt.Errorf("proxy.api_key is %s, and that variable is not set for the daemon; set it, and run `skillclaw stop` and `skillclaw start`", cfg.Proxy.APIKey)
	}
	opts.Injector = d.newInjector(cfg.Skills)
	if cfg.Record.Enabled {
		opts.Recorder = d.recorder
	}
	limit, _ := time.ParseDuration(os.Getenv("SKILLCLAW_LLM_REQUEST_TIMEOUT_S") + "s") // the Python SkillClaw's; unset is no limit
	transport := proxy.NewTransport(limit)
	if opts.Provider, err = llm.Open(cfg.LLM, cfg.OpenRouter, transport); errors.Is(err, llm.ErrNoProvider) {
		var anthropicErr error
		opts.Anthropic, anthropicErr = llm.Open(config.LLM{APIBase: cfg.Proxy.Upstreams.Anthropic, APIMode: "messages"}, config.OpenRouter{}, transport)
		opts.OpenAI, err = llm.Open(config.LLM{APIBase: cfg.Proxy.Upstreams.OpenAI, APIMode: "responses"}, config.OpenRouter{}, transport)
		if err = errors.Join(anthropicErr, err); err != nil {
			err = fmt.Errorf("proxy.upstreams: %w", err)
		}
	}
	for _, p := range []*llm.Provider{opts.Provider, opts.Anthropic, opts.OpenAI} {
		if p != nil && web.IsLoopback(p.Base.Hostname()) && p.Base.Port() == strconv.Itoa(cfg.Proxy.Port) {
			err = fmt.Errorf("%s is the proxy itself; name the model's own server, or give the proxy another port", p.Base.Host)
		}
	}
	return proxy.New(opts), err
}

func (d *Daemon) reloadSkills(ctx context.Context) (int, error) {
	engine := d.engine.Load()
	if err := engine.Exchange(ctx); err != nil {
		return 0, err
	}
	s, err := engine.Status(ctx)
	return s.Skills, err
}
