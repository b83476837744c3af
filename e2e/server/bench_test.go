//go:build linux

package server

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/api"
	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/results/storetest"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

const (
	connections = 16
	warmUp      = 2 * time.Second
	measured    = 8 * time.Second
)

func nthResult(n int) check.Result {
	result := storetest.Result("test", check.Passed)
	result.Key, result.By.Name = sha256.Sum256([]byte(strconv.Itoa(n))), "owner"
	return result
}

func marshal(b *testing.B, value any) []byte {
	text, err := json.Marshal(value)
	st.Check(b, err)
	return text
}

// BenchmarkLookups asks for random hits over 16 connections, from the server
// and from the turborepo-remote-cache on PATH. Run it with -benchtime 1x.
// HUSHRUN_BENCH_DATA names a folder that keeps the filled databases between runs.
func BenchmarkLookups(b *testing.B) {
	for _, size := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint("hushrun-", size), func(b *testing.B) {
			location := filled(b, size)
			readWhole(b, location)
			server := serve(b, location, st.NewIssuer(b), "--rate-limit", "0")
			browser := st.NewBrowser(b, server.origin)
			browser.Post("/signin", "email", "owner@example.com", "password", st.Password).OK()
			token := browser.Login().Token
			hammer(b, server.address, server.cmd.Process.Pid, func() string {
				body := fmt.Sprintf(`{"repository":%q,"keys":["%x"]}`, st.Repository, sha256.Sum256([]byte(strconv.Itoa(rand.N(size)))))
				return fmt.Sprintf("POST /api/v1/orgs/acme/lookup HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", token, len(body), body)
			})
		})
	}
	b.Run("turborepo-remote-cache-10000", benchmarkTurborepo)
}

// readWhole brings a kept database into the page cache, where the other server's new files are.
func readWhole(b *testing.B, path string) {
	file, err := os.Open(path)
	st.Check(b, err)
	defer file.Close()
	_, err = io.Copy(sha256.New(), file)
	st.Check(b, err)
}

// filled returns a SQLite database with size results: one recorded, and copies of its row.
func filled(b *testing.B, size int) string {
	location := filepath.Join(cmp.Or(os.Getenv("HUSHRUN_BENCH_DATA"), b.TempDir()), strconv.Itoa(size), "hushrun.db")
	if _, err := os.Stat(location); err == nil {
		return location
	}
	m := newTeam(b, func(testing.TB) string { return location })
	st.Check(b, m.owner.Login().Record(b.Context(), st.Org, api.Submission{Repository: st.Repository, Result: nthResult(0), Command: "go test ./..."}))
	st.Check(b, m.stop(syscall.SIGTERM))
	pool, err := sql.Open("sqlite", location+"?_pragma=cache_size(-500000)")
	st.Check(b, err)
	defer pool.Close()
	tx, err := pool.Begin()
	st.Check(b, err)
	const copied = `repo_id, name, passed, kind, user_id, credential_id, on_default_branch, standing, received_at, duration_ms, would_skip, command, commit_id, run_url`
	insert, err := tx.Prepare(`INSERT INTO results (uid, check_key, body, ` + copied + `) VALUES (?, ?, ?, ` + strings.Repeat("?, ", strings.Count(copied, ",")) + `?)`)
	st.Check(b, err)
	row := make([]any, 3+strings.Count(copied, ",")+1)
	var targets []any
	for i := range row[3:] {
		targets = append(targets, &row[3+i])
	}
	st.Check(b, tx.QueryRow(`SELECT `+copied+` FROM results`).Scan(targets...))
	for n := 1; n < size; n++ {
		result := nthResult(n)
		row[0], row[1], row[2] = result.ID, result.Key[:], string(marshal(b, result))
		_, err := insert.Exec(row...)
		st.Check(b, err)
	}
	st.Check(b, tx.Commit())
	return location
}

func benchmarkTurborepo(b *testing.B) {
	const size = 10_000
	program, err := exec.LookPath("turborepo-remote-cache")
	if err != nil {
		b.Skip("install the npm package turborepo-remote-cache, and put it on PATH")
	}
	storage, free := b.TempDir(), httptest.NewServer(nil)
	free.Close()
	st.Check(b, os.Mkdir(filepath.Join(storage, "acme"), 0o755))
	for n := range size {
		st.Check(b, os.WriteFile(filepath.Join(storage, "acme", strconv.Itoa(n)), marshal(b, nthResult(n)), 0o644))
	}
	address := free.Listener.Addr().String()
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(program)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "NODE_ENV=production", "LOG_LEVEL=error", "HOST=" + host, "PORT=" + port, "TURBO_TOKEN=secret",
		"STORAGE_PROVIDER=local", "STORAGE_PATH_USE_TMP_FOLDER=false", "STORAGE_PATH=" + storage,
	}
	st.Check(b, cmd.Start())
	defer func() { _ = cmd.Process.Kill(); _ = cmd.Wait() }()
	for range 100 { // it says nothing when it is ready
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	hammer(b, address, cmd.Process.Pid, func() string {
		return fmt.Sprintf("GET /v8/artifacts/%d?teamId=acme HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\n\r\n", rand.N(size))
	})
}

// hammer sends requests as fast as they are answered. Every answer must be a hit.
func hammer(b *testing.B, address string, pid int, request func() string) {
	start, samples := time.Now().Add(warmUp), make([][]time.Duration, connections)
	var clients sync.WaitGroup
	for i := range connections {
		conn, err := net.Dial("tcp", address)
		st.Check(b, err)
		clients.Go(func() {
			defer conn.Close()
			answers := bufio.NewReader(conn)
			for sent := time.Now(); sent.Before(start.Add(measured)); sent = time.Now() {
				_, _ = io.WriteString(conn, request())
				var body []byte
				resp, err := http.ReadResponse(answers, nil)
				if err == nil {
					body, err = io.ReadAll(resp.Body)
				}
				if err != nil || !bytes.Contains(body, []byte(`"outcome":"passed"`)) {
					b.Errorf("not a hit: %v %s", err, body)
					return
				}
				if sent.After(start) {
					samples[i] = append(samples[i], time.Since(sent))
				}
			}
		})
	}
	clients.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(samples...)))
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if st.Check(b, err); b.Failed() {
		return
	}
	peak, _ := strconv.ParseFloat(find(b, string(status), `VmHWM:\s+(\d+)`), 64)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(all))/measured.Seconds(), "lookups/s")
	b.ReportMetric(all[len(all)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(peak/1024, "peak-MiB")
}

// BenchmarkSkip times whole runs of hushrun that skip, in turns: on a local
// pass alone, and through a server on loopback. It reports the medians.
func BenchmarkSkip(b *testing.B) {
	m := newTeam(b, st.SQLite, "--rate-limit", "0")
	machines := map[string]machine{"local": m.machine(map[string]string{"HUSHRUN_BACKEND": ""}), "server": m.laptop(m.owner)}
	samples := map[string][]time.Duration{}
	machines["local"].runs()
	machines["server"].runs()
	time.Sleep(3 * time.Second) // a fingerprint doesn't trust the stamps of files that were just written
	for b.Loop() {
		for name, c := range machines {
			start := time.Now()
			out := c.exits(0, "run", "test", "--", "check")
			samples[name] = append(samples[name], time.Since(start))
			if !strings.Contains(out, "skipped") || strings.Contains(out, "aren't shared") {
				b.Fatal(out)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, times := range samples {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-ms")
	}
}
