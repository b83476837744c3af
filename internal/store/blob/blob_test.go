package blob

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error { _, err := io.WriteString(w, content); return err }
}

func TestOnlyTheBlobThatWasAskedForIsReceived(t *testing.T) {
	want, _ := In(cache.Dir(t.TempDir()), check.OutputsBlob).Put(text("report"))
	dir := t.TempDir()
	store := In(cache.Dir(dir), check.OutputsBlob)
	endless := func(w io.Writer) (err error) {
		for err == nil {
			err = text("report")(w)
		}
		return err
	}
	for _, write := range []func(io.Writer) error{text("REPORT"), text("rep"), endless} {
		err := store.Receive(want, write)
		if left, _ := filepath.Glob(dir + "/*/*"); !errors.Is(err, ErrDamaged) || len(left) > 0 {
			t.Errorf("got %v, and the files %q", err, left)
		}
	}
	if err := store.Receive(want, text("report")); err != nil || !store.Has(want) {
		t.Errorf("the right bytes weren't kept: %v", err)
	}
}

func TestLogsStayWithinTheirBound(t *testing.T) {
	dir := t.TempDir()
	for i := range 20 * logsPerShard {
		if _, err := In(cache.Dir(dir), check.LogBlob).Put(text(fmt.Sprint(i))); err != nil {
			t.Fatal(err)
		}
	}
	if files, _ := filepath.Glob(dir + "/*/*/*"); len(files) > 16*logsPerShard || len(files) < 15*logsPerShard {
		t.Errorf("there are %d logs", len(files))
	}
}
