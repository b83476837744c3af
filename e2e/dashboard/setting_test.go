//go:build unix

package dashboard

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// certificate is the one that httptest serves HTTPS with.
var certificate = sync.OnceValue(func() *x509.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return server.Certificate()
})

func trustTestCertificate() {
	roots := x509.NewCertPool()
	roots.AddCert(certificate())
	http.DefaultTransport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
}

func certificatePin() string {
	sum := sha256.Sum256(certificate().RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// trustingVariable makes hushrun trust the certificate.
func trustingVariable(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "certificate.pem")
	st.Check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate().Raw}), 0o644))
	return "SSL_CERT_FILE=" + path
}

// behindProxy puts a proxy in front of a server. It ends HTTPS, and passes on another Host than the browser's.
func behindProxy(t *testing.T, s *st.Server) {
	target, err := url.Parse(s.Config.Origin)
	st.Check(t, err)
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	s.Config.Origin = proxy.URL
	s.Config.BehindProxy = true
}

// team is acme on a server, with its owner signed in in a tab.
type team struct {
	*st.Server
	tab
	owner  st.Browser
	laptop st.Holder
}

// shop is the page of the first repository that a test adds.
const shop = "/o/acme/repositories/1"

// eachSetting runs a test as on a laptop, and as a team would host the server.
func eachSetting(t *testing.T, test func(*testing.T, team), adjust ...func(*testing.T, *st.Server)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newTeam(t, st.SQLite, adjust...)) })
	t.Run("postgres behind an HTTPS proxy", func(t *testing.T) {
		test(t, newTeam(t, st.Postgres, append([]func(*testing.T, *st.Server){behindProxy}, adjust...)...))
	})
}

func newTeam(t *testing.T, database st.Database, adjust ...func(*testing.T, *st.Server)) team {
	s := st.Start(t, database, func(s *st.Server) {
		for _, change := range adjust {
			change(t, s)
		}
	})
	m := team{Server: s, owner: st.Found(t, s.FirstLink), tab: newTab(t, s.Config.Origin)}
	m.laptop = m.owner.Login()
	m.open("/signin")
	m.signIn("owner")
	return m
}

// cloneOf returns a clone that is signed in as h.
func (m team) cloneOf(h st.Holder) clone {
	if runtime.GOOS == "darwin" && m.Config.BehindProxy {
		m.t.Skip("on macOS, no variable makes hushrun trust the proxy's certificate")
	}
	return newClone(m.t, m.Server, "HUSHRUN_TOKEN="+h.Token, "HUSHRUN_MACHINE_KEY="+h.PEM)
}

func (m team) send(as st.Holder, r check.Result) check.Result {
	m.t.Helper()
	st.Check(m.t, as.Record(m.t.Context(), st.Org, api.Submission{Repository: st.Repository, Result: r}))
	return r
}

func (m team) record(as st.Holder, name string) check.Result {
	m.t.Helper()
	return m.send(as, storetest.Result(name, check.Passed))
}

func (m team) skip(as st.Holder, pass check.Result, saved time.Duration) {
	m.t.Helper()
	skip := api.Skip{ID: rand.Text(), Key: pass.Key, Name: pass.Name, Pass: pass.ID, At: m.DB.Now(), Saved: saved}
	st.Check(m.t, as.ReportSkips(m.t.Context(), st.Org, api.SkipReport{Repository: st.Repository, Skips: []api.Skip{skip}}))
	m.Drain()
}

func (m team) startSignIn(org string) api.DeviceGrant {
	request := api.DeviceRequest{PublicKey: credential.NewKey().Public, Machine: "desktop", Org: org}
	grant, err := api.Client{Origin: m.Config.Origin}.StartDevice(m.t.Context(), request)
	st.Check(m.t, err)
	return grant
}
