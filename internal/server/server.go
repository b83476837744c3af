// Package server is the team server: the API that hushrun calls, and the
// limits, logs and metrics around it and around the pages.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/server/auth"
	"github.com/hushrun/hushrun/internal/server/objects"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/server/web"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Config is what the operator decides.
type Config struct {
	// Origin is the address that people and clients use, without a path.
	Origin string
	// CIIssuers are trusted for CI identity, each as github=URL or gitlab=URL.
	CIIssuers []string
	// OIDCIssuer, if set, lets people sign in through it.
	OIDCIssuer, OIDCClientID, OIDCClientSecret string
	OpenSignup                                 bool
	BehindProxy                                bool
	// RateLimit is the requests a second that one address may make. 0 is no limit.
	RateLimit int
	// Objects holds outputs and logs.
	Objects objects.Store
	// Release is the folder of a release to offer for download, or empty.
	Release string
}

// Server answers requests. Only its rate limits are its own; all else is in the database and Objects.
type Server struct {
	config Config
	state  *state.DB
	log    *slog.Logger
	ci     *auth.CI
	pages  *web.Site
	mux    *http.ServeMux
	// patterns is every route, so that a test can prove that it has tried them all.
	patterns []string
	// requests is nil when there is no limit. guesses is for what could be found by trying.
	requests, guesses *auth.Limiter
	// large holds a turn for each large request in memory.
	large     chan struct{}
	registry  *prometheus.Registry
	durations *prometheus.HistogramVec
}

// New returns a server on an open database.
func New(config Config, database *state.DB, log *slog.Logger) (*Server, error) {
	s := &Server{config: config, state: database, log: log, mux: http.NewServeMux(), guesses: auth.NewLimiter(0.2, 30)}
	s.large = make(chan struct{}, largeTurns)
	if config.RateLimit > 0 {
		s.requests = auth.NewLimiter(float64(config.RateLimit), 5*config.RateLimit)
	}
	var err error
	s.ci, err = auth.NewCI(database, config.Origin, config.CIIssuers)
	if err != nil {
		return nil, err
	}
	site := web.Config{
		Origin: config.Origin, DB: database, CI: s.ci, Objects: config.Objects, Guesses: s.guesses, Log: log,
		OpenSignup: config.OpenSignup, BehindProxy: config.BehindProxy,
	}
	if config.OIDCIssuer != "" {
		site.SSO, err = auth.NewSSO(config.OIDCIssuer, config.OIDCClientID, config.OIDCClientSecret, config.Origin+web.SSOCallback)
		if err != nil {
			return nil, err
		}
	}
	s.pages, err = web.New(site)
	if err != nil {
		return nil, err
	}
	open := map[string]http.Handler{
		"GET /healthz":                http.HandlerFunc(s.health),
		"GET " + release.DownloadPath: s.downloads(),
	}
	for _, routes := range []map[string]http.Handler{s.pages.Routes(), s.apiRoutes(), open} {
		for pattern, handler := range routes {
			s.mux.Handle(pattern, handler)
			s.patterns = append(s.patterns, pattern)
		}
	}
	s.mux.Handle("/", s.pages.Elsewhere())
	s.mux.HandleFunc(apiPath, s.noSuchRoute)
	s.registry = prometheus.NewRegistry()
	s.durations = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "hushrun_request_duration_seconds", Help: "Time taken to answer requests.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 4, 8),
	}, []string{"route", "status"})
	s.registry.MustRegister(s.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return s, nil
}

// Metrics serves Prometheus metrics. It is for a listener of its own.
func (s *Server) Metrics() http.Handler {
	return promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{})
}

// ServeHTTP limits, routes, counts and logs a request. It logs the route's
// pattern and never the path, which may hold an invitation.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	answer := &recorder{ResponseWriter: w, status: http.StatusOK}
	address := auth.Address(r, s.config.BehindProxy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if strings.HasPrefix(s.config.Origin, "https:") {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	if err := s.admit(r, address); err != nil {
		s.refuse(answer, r, err)
	} else {
		s.mux.ServeHTTP(answer, r)
	}
	route := cmp.Or(r.Pattern, "none")
	took := time.Since(start)
	s.durations.WithLabelValues(route, strconv.Itoa(answer.status)).Observe(took.Seconds())
	level := slog.LevelDebug
	if answer.status >= http.StatusBadRequest {
		level = slog.LevelInfo
	}
	s.log.LogAttrs(r.Context(), level, "request",
		slog.String("route", route), slog.Int("status", answer.status), slog.Duration("took", took), slog.String("address", address))
}

func (s *Server) admit(r *http.Request, address string) error {
	if !utf8.ValidString(r.URL.Path) || strings.ContainsRune(r.URL.Path, 0) {
		return api.Refuse(api.Invalid, "the address isn't text")
	}
	if s.requests == nil {
		return nil
	}
	return s.requests.Allow(address)
}

// refuse answers a program with JSON, and a person with a page.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if strings.HasPrefix(r.URL.Path, apiPath) {
		s.reply(w, r, nil, err)
	} else {
		s.pages.Refuse(w, r, err)
	}
}

type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if err := s.state.Ping(r.Context()); err != nil {
		s.reply(w, r, nil, err)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}

// Sweep applies retention now and every hour, until ctx ends.
func (s *Server) Sweep(ctx context.Context, retention time.Duration) {
	for {
		deleted, err := s.state.Sweep(ctx, retention)
		blobs, blobsErr := s.state.SweepBlobs(ctx, retention, s.config.Objects.Delete)
		discardedErr := s.state.SweepDiscarded(ctx, s.config.Objects.Delete)
		switch err := errors.Join(err, blobsErr, discardedErr); {
		case err != nil && !errors.Is(err, context.Canceled):
			s.log.Error("retention failed", "error", err)
		case deleted+blobs > 0:
			s.log.Info("retention", "deleted", deleted+blobs)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Hour):
		}
	}
}
