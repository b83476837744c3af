package logs

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func TestATranscriptKeepsBothEndsAndCountsTheRest(t *testing.T) {
	var all []byte
	for i := 0; len(all) < 3*tailBytes; i++ {
		all = fmt.Appendln(all, i)
	}
	for _, size := range []int{0, 1, headBytes, headBytes + 1, headBytes + tailBytes, headBytes + tailBytes + 1, len(all)} {
		var transcript Transcript
		for rest := all[:size]; len(rest) > 0; rest = rest[min(len(rest), 70_001):] {
			_, _ = transcript.Write(rest[:min(len(rest), 70_001)])
		}
		head, rest, cut := bytes.Cut(transcript.Text(), []byte("\nhushrun: "))
		line, tail, _ := bytes.Cut(rest, []byte("\n\n"))
		dropped := 0
		_, _ = fmt.Sscan(string(line), &dropped)
		if cut != (size > headBytes+tailBytes) || !bytes.HasPrefix(all, head) || !bytes.HasSuffix(all[:size], tail) || len(head)+dropped+len(tail) != size {
			t.Errorf("of %d bytes it kept %d and %d, and counted %d", size, len(head), len(tail), dropped)
		}
	}
}

func TestALogThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	store := blob.In(cache.Dir(t.TempDir()), check.LogBlob)
	for size, reads := range map[int]bool{1: true, headBytes + tailBytes: true, maxText + 1: false} {
		b, err := Keep(store, make([]byte, size))
		if err != nil {
			t.Fatal(err)
		}
		if text, err := Read(store, b); (err == nil && len(text) == size) != reads {
			t.Errorf("a log of %d bytes gave %d: %v", size, len(text), err)
		}
	}
}

func TestInertStopsARunnersCommands(t *testing.T) {
	if got, want := Inert(" ::error::x\n10%\r100%\r\n##[group]"), " : :error::x\n100%\n## [group]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
