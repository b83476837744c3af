// Package servertest gives tests a real server on loopback, a real OpenID
// Connect issuer, and people who use the server through its pages.
package servertest

import (
	"crypto/rand"
	"database/sql"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/server"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/server/objects"
	"github.com/hushrun/hushrun/internal/server/state"
)

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Database returns the location of a new, empty database.
type Database func(testing.TB) string

// SQLite is a Database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "hushrun.db") }

// Postgres is a Database: a new schema at HUSHRUN_TEST_POSTGRES. Without that it skips the test.
func Postgres(t testing.TB) string {
	t.Helper()
	location := os.Getenv("HUSHRUN_TEST_POSTGRES")
	if location == "" {
		t.Skip("PostgreSQL isn't tested: set HUSHRUN_TEST_POSTGRES to a URL, such as the one that .ci/postgres prints")
	}
	pool, err := sql.Open("pgx", location)
	Check(t, err)
	schema := "test_" + strings.ToLower(rand.Text())
	_, err = pool.Exec("CREATE SCHEMA " + schema)
	Check(t, err)
	pool.SetMaxIdleConns(0)
	t.Cleanup(func() {
		defer pool.Close()
		_, err := pool.Exec("DROP SCHEMA " + schema + " CASCADE")
		Check(t, err)
	})
	u, err := url.Parse(location)
	Check(t, err)
	u.RawQuery = strings.TrimPrefix(u.RawQuery+"&search_path="+schema, "&")
	return u.String()
}

// EachDatabase runs a test on SQLite and on PostgreSQL.
func EachDatabase(t *testing.T, test func(*testing.T, Database)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres) })
}

// Server is a server in the test's own process.
type Server struct {
	Config server.Config
	Issuer *Issuer
	DB     *state.DB
	SQL    *db.DB
	// FirstLink makes the first account.
	FirstLink string
	// Requests counts the requests received.
	Requests atomic.Int64
	// Intercept, when set, answers in the server's place.
	Intercept atomic.Pointer[http.HandlerFunc]

	handler atomic.Pointer[server.Server]
	ahead   atomic.Int64
	serving sync.RWMutex
}

// Start starts a server that trusts only the test's own issuer. adjust may change its Config.
func Start(t testing.TB, database Database, adjust ...func(*Server)) *Server {
	t.Helper()
	s := &Server{Issuer: NewIssuer(t)}
	listener := httptest.NewUnstartedServer(s)
	s.Config = server.Config{Origin: "http://" + listener.Listener.Addr().String(), CIIssuers: s.Issuer.Trust(),
		Objects: objects.Folder(t.TempDir())}
	for _, change := range adjust {
		change(s)
	}
	s.Use(t, database(t))
	secret, err := s.DB.InviteFirstUser(t.Context())
	Check(t, err)
	s.FirstLink = s.Config.Origin + "/join/" + secret
	listener.Start()
	t.Cleanup(listener.Close)
	return s
}

// Use restarts the server on the database at location.
func (s *Server) Use(t testing.TB, location string) {
	t.Helper()
	database, err := db.Open(t.Context(), location)
	Check(t, err)
	t.Cleanup(func() { database.Close() })
	s.SQL = database
	s.DB = state.New(database)
	s.DB.Now = func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }
	s.Restart(t)
}

// Restart makes the server follow its Config anew.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	handler, err := server.New(s.Config, s.DB, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	Check(t, err)
	s.handler.Store(handler)
}

// Handler returns the server itself.
func (s *Server) Handler() *server.Server { return s.handler.Load() }

// Drain waits for the work that requests leave until after their answer.
func (s *Server) Drain() {
	s.serving.Lock()
	defer s.serving.Unlock()
}

// Advance moves the server's clock.
func (s *Server) Advance(d time.Duration) { s.ahead.Add(int64(d)) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	if intercept := s.Intercept.Load(); intercept != nil {
		(*intercept)(w, r)
		return
	}
	s.serving.RLock()
	defer s.serving.RUnlock()
	s.Handler().ServeHTTP(w, r)
}
