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

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

// The servers take turns, so that a change in the machine's speed meets them all.
const (
	connections = 16
	turn        = time.Second
	warmUpTurns = 2
	timedTurns  = 8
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
// HUSHRUN_BENCH_SERVERS lists other builds of the server to compare with, as PATH does.
func BenchmarkLookups(b *testing.B) {
	targets := []*target{hushrun(b, "hushrun", 10_000), hushrun(b, "hushrun", 1_000_000)}
	for i, program := range filepath.SplitList(os.Getenv("HUSHRUN_BENCH_SERVERS")) {
		b.Setenv("HUSHRUN_TEST_SERVER", program)
		targets = append(targets, hushrun(b, fmt.Sprint("other", i+1), 10_000))
	}
	if program, err := exec.LookPath("turborepo-remote-cache"); err == nil {
		targets = append(targets, turborepo(b, program))
	} else {
		b.Log("for a comparison, install the npm package turborepo-remote-cache and put it on PATH")
	}
	for round := range warmUpTurns + timedTurns {
		for _, server := range targets {
			if round == warmUpTurns {
				server.cpuBefore = cpuTime(b, server.pid)
			}
			if times := server.hammer(b); round >= warmUpTurns {
				server.times = append(server.times, times...)
			}
		}
	}
	for _, server := range targets {
		b.Run(server.name, server.report)
	}
}

// target is a running server, and the times that its answers took.
type target struct {
	name, address string
	pid           int
	request       func() string
	times         []time.Duration
	cpuBefore     time.Duration
}

func hushrun(b *testing.B, name string, size int) *target {
	name = fmt.Sprint(name, "-", size)
	location := filled(b, name, size)
	readWhole(b, location)
	server := serve(b, location, st.NewIssuer(b), "--rate-limit", "0")
	browser := st.NewBrowser(b, server.origin)
	browser.Post("/signin", "email", "owner@example.com", "password", st.Password).OK()
	token := browser.Login().Token
	return &target{name: name, address: server.address, pid: server.cmd.Process.Pid, request: func() string {
		body := fmt.Sprintf(`{"repository":%q,"keys":["%x"]}`, st.Repository, sha256.Sum256([]byte(strconv.Itoa(rand.N(size)))))
		return fmt.Sprintf("POST /api/v1/orgs/acme/lookup HTTP/1.1\r\nHost: localhost\r\n"+
			"Authorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", token, len(body), body)
	}}
}

// readWhole brings a kept database into the page cache, where the other server's new files are.
func readWhole(b *testing.B, path string) {
	file, err := os.Open(path)
	st.Check(b, err)
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	st.Check(b, err)
}

// filled returns a SQLite database with size results: one recorded, and copies of its row.
func filled(b *testing.B, name string, size int) string {
	location := filepath.Join(cmp.Or(os.Getenv("HUSHRUN_BENCH_DATA"), b.TempDir()), name, "hushrun.db")
	if _, err := os.Stat(location); err == nil {
		return location
	}
	m := newTeam(b, func(testing.TB) string { return location })
	st.Check(b, m.owner.Login().Record(b.Context(), st.Org,
		api.Submission{Repository: st.Repository, Result: nthResult(0), Command: "go test ./..."}))
	st.Check(b, m.stop(syscall.SIGTERM))
	pool, err := sql.Open("sqlite", location+"?_pragma=cache_size(-500000)")
	st.Check(b, err)
	defer pool.Close()
	tx, err := pool.Begin()
	st.Check(b, err)
	const copied = `repo_id, name, passed, kind, user_id, credential_id, on_default_branch, standing,
		received_at, duration_ms, would_skip, command, commit_id, run_url`
	insert, err := tx.Prepare(`INSERT INTO results (uid, check_key, body, ` + copied + `) VALUES (?, ?, ?, ` +
		strings.Repeat("?, ", strings.Count(copied, ",")) + `?)`)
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

func turborepo(b *testing.B, program string) *target {
	const size = 10_000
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
	b.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	for range 100 { // it says nothing when it is ready
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return &target{name: fmt.Sprint("turborepo-remote-cache-", size), address: address, pid: cmd.Process.Pid, request: func() string {
		return fmt.Sprintf("GET /v8/artifacts/%d?teamId=acme HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\n\r\n",
			rand.N(size))
	}}
}

// hammer sends requests for one turn, as fast as they are answered. Every answer must be a hit.
func (t *target) hammer(b *testing.B) []time.Duration {
	end, times := time.Now().Add(turn), make([][]time.Duration, connections)
	var clients sync.WaitGroup
	for i := range connections {
		conn, err := net.Dial("tcp", t.address)
		st.Check(b, err)
		clients.Go(func() {
			defer conn.Close()
			answers := bufio.NewReader(conn)
			for sent := time.Now(); sent.Before(end); sent = time.Now() {
				_, _ = io.WriteString(conn, t.request())
				var body []byte
				resp, err := http.ReadResponse(answers, nil)
				if err == nil {
					body, err = io.ReadAll(resp.Body)
				}
				if err != nil || !bytes.Contains(body, []byte(`"outcome":"passed"`)) {
					b.Errorf("not a hit: %v %s", err, body)
					return
				}
				times[i] = append(times[i], time.Since(sent))
			}
		})
	}
	if clients.Wait(); b.Failed() {
		b.FailNow()
	}
	return slices.Concat(times...)
}

// cpuTime returns the processor time that a process has used, which other work on the machine hardly changes.
func cpuTime(b *testing.B, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	st.Check(b, err)
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond
}

func (t *target) report(b *testing.B) {
	slices.Sort(t.times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(t.times))/(timedTurns*turn).Seconds(), "lookups/s")
	b.ReportMetric(t.times[len(t.times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(t.times[len(t.times)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(float64((cpuTime(b, t.pid)-t.cpuBefore).Microseconds())/float64(len(t.times)), "cpu-µs/lookup")
	b.ReportMetric(peakMiB(b, t.pid), "peak-MiB")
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

// BenchmarkLargeLookups reports what a read-only token can cost the server: with a lookup
// of 1.3 million empty skips, and with the largest one that is answered. Run it with -benchtime 1x.
func BenchmarkLargeLookups(b *testing.B) {
	oversized := `{"repository":"` + st.Repository + `","keys":[],"skips":[` + strings.Repeat("{},", 1_300_000) + `{}]}`
	largest := api.Lookup{Repository: st.Repository, Names: map[check.Key]string{}}
	for n := range api.MaxKeys {
		key := nthResult(n).Key
		largest.Keys = append(largest.Keys, key)
		largest.Names[key] = strings.Repeat("w", 63)
	}
	b.Run("oversized", func(b *testing.B) { reportCost(b, []byte(oversized)) })
	b.Run("largest", func(b *testing.B) { reportCost(b, marshal(b, largest)) })
}

// reportCost sends a lookup once, and then 64 times at once.
func reportCost(b *testing.B, lookup []byte) {
	m := newTeam(b, st.SQLite)
	reader := m.owner.Login().Agent(b, st.Org, api.TokenRequest{ReadOnly: true})
	st.Check(b, m.stop(syscall.SIGTERM)) // hashing passwords has raised its peak
	m.start()
	send := func() (status int) {
		request, _ := http.NewRequest(http.MethodPost, m.origin+"/api/v1/orgs/acme/lookup", bytes.NewReader(lookup))
		request.Header.Set("Authorization", "Bearer "+reader.Token)
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			b.Error(err)
			return 0
		}
		defer answer.Body.Close()
		return answer.StatusCode
	}
	pid := m.cmd.Process.Pid
	idle := peakMiB(b, pid)
	cpuBefore := cpuTime(b, pid)
	b.ResetTimer()
	status := send()
	b.StopTimer()
	b.ReportMetric(float64(status), "status")
	b.ReportMetric(float64((cpuTime(b, pid) - cpuBefore).Milliseconds()), "cpu-ms")
	b.ReportMetric(idle, "idle-MiB")
	b.ReportMetric(peakMiB(b, pid), "after-one-MiB")
	if os.Getenv("HUSHRUN_TEST_SERVER") != "" { // another server may not survive the crowd
		return
	}
	var crowd sync.WaitGroup
	for range 64 {
		crowd.Go(func() { send() })
	}
	crowd.Wait()
	b.ReportMetric(peakMiB(b, pid), "after-64-at-once-MiB")
}

func peakMiB(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	st.Check(b, err)
	peak, _ := strconv.ParseFloat(find(b, string(status), `VmHWM:\s+(\d+)`), 64)
	return peak / 1024
}
