//go:build unix

package server

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	st "github.com/hushrun/hushrun/internal/server/servertest"
)

// report is a check whose output is 6 MB that don't compress, which is over the limit of a JSON body.
const report = `echo "checked with $API_TOKEN"; mkdir -p out; head -c 6000000 /dev/urandom >out/report`

// reporting commits the report as the job's check.
func (c machine) reporting() machine {
	c.write(".gitignore", "out/\n")
	c.write("report.sh", report)
	c.write(".github/workflows/ci.yml", strings.Replace(workflow, "-- check", "-- sh report.sh", 1))
	const declare = "echo 'checks: {test: {outputs: [out], ignore: {env: [API_TOKEN]}}}' >>hushrun.yaml && git add -A && git commit -qm report"
	st.Check(c.t, c.command("sh", "-c", declare).Run())
	return c.with("API_TOKEN=hunter2hunter2")
}

func (c machine) reports(flags ...string) string {
	c.t.Helper()
	return c.exits(0, append(append([]string{"run"}, flags...), "test", "--", "sh", "report.sh")...)
}

func (c machine) skipsWithTheReportOf(author machine) {
	c.t.Helper()
	find(c.t, c.reports(), "test skipped: .*; put back 1 file")
	got, err := os.ReadFile(filepath.Join(c.dir, "out", "report"))
	st.Check(c.t, err)
	if want, _ := os.ReadFile(filepath.Join(author.dir, "out", "report")); !bytes.Equal(got, want) {
		c.t.Error("the report has other bytes")
	}
}

func TestOutputsAndLogsTravelThroughTheServer(t *testing.T) {
	m := newTeam(t, st.SQLite)
	blobs := filepath.Join(filepath.Dir(m.location), "blobs")
	laptop, job := m.laptop(m.owner).reporting(), m.job(nil).reporting()
	laptop.reports()
	find(t, laptop.exits(0, "ready"), "is ready")
	job.skipsWithTheReportOf(laptop)
	find(t, job.exits(1, "log"), "logs stay on the machine")
	find(t, laptop.reports()+laptop.exits(0, "log"), `checked with \*\*\*`)
	if logs, _ := filepath.Glob(blobs + "/*/logs"); len(logs) > 0 {
		t.Error("a log reached the server unasked")
	}

	m.owner.Post(m.repo+"/settings", "share_logs", "on").OK()
	laptop.reports("--force")
	job = m.job(nil).reporting().with("HUSHRUN_CACHE_DIR=" + t.TempDir())
	job.skipsWithTheReportOf(laptop)
	find(t, job.exits(0, "log"), `checked with \*\*\*`)

	// Outputs that the server has lost make a job run, and its pass brings new ones.
	st.Check(t, os.RemoveAll(blobs))
	job = m.job(nil).reporting().with("HUSHRUN_CACHE_DIR=")
	find(t, job.reports(), "running: the outputs of its pass can't be put back: the server no longer has")
	m.job(nil).reporting().with("HUSHRUN_CACHE_DIR=").skipsWithTheReportOf(job)

	// Those of a pass that waited in the outbox go with it.
	_ = m.stop(syscall.SIGKILL)
	find(t, laptop.reports("--force"), "results aren't shared")
	m.start()
	laptop.exits(0, "sync")
	m.job(nil).reporting().skipsWithTheReportOf(laptop)
}

func TestOutputsInABucket(t *testing.T) {
	address, client := startSeaweed(t)
	m := newTeam(t, st.SQLite, "--s3-url", "http://"+address+"/hushrun/team", "--s3-access-key", "tester", "--s3-secret-key",
		"correct-horse")
	laptop := m.laptop(m.owner).reporting()
	laptop.reports()
	m.job(nil).reporting().skipsWithTheReportOf(laptop)
	if _, err := os.Stat(filepath.Join(filepath.Dir(m.location), "blobs")); err == nil {
		t.Error("the data folder holds blobs too")
	}
	for object := range client.ListObjects(t.Context(), "hushrun", minio.ListObjectsOptions{Prefix: "team/", Recursive: true}) {
		st.Check(t, client.RemoveObject(t.Context(), "hushrun", object.Key, minio.RemoveObjectOptions{}))
	}
	find(t, m.job(nil).reporting().reports(), "can't be put back: the server no longer has")
}

// startSeaweed serves an S3 API on loopback, with the bucket "hushrun".
func startSeaweed(t *testing.T) (string, *minio.Client) {
	t.Setenv("PATH", strings.Trim(os.Getenv("PATH")+":"+os.Getenv("HUSHRUN_TEST_TOOLS"), ":"))
	weed, err := exec.LookPath("weed")
	if err != nil {
		t.Skip("S3 storage isn't tested: SeaweedFS's weed is neither on PATH nor in HUSHRUN_TEST_TOOLS")
	}
	dir := t.TempDir()
	const identities = `{"identities": [{"name": "tester",
		"credentials": [{"accessKey": "tester", "secretKey": "correct-horse"}], "actions": ["Admin"]}]}`
	st.Check(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
	}
	var address string
	var held []net.Listener
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{".port.grpc=", ".port="} {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			st.Check(t, err)
			held, address = append(held, listener), listener.Addr().String()
			args = append(args, "-"+service+flag+strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
		}
	}
	for _, listener := range held {
		_ = listener.Close()
	}
	var log bytes.Buffer
	cmd := exec.Command(weed, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir}, &log
	st.Check(t, cmd.Start())
	stop := func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(stop)
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4("tester", "correct-horse", ""), MaxRetries: 1})
	st.Check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for tick := time.Tick(100 * time.Millisecond); ; <-tick {
		if err := client.MakeBucket(ctx, "hushrun", minio.MakeBucketOptions{}); err == nil {
			return address, client
		} else if ctx.Err() != nil {
			stop()
			t.Fatalf("SeaweedFS didn't start: %v\n%s", err, &log)
		}
	}
}
