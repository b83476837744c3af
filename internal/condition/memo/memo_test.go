package memo

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hushrun/hushrun/internal/sys/cache"
)

func TestAnAnswerLastsAsLongAsItsFiles(t *testing.T) {
	dir := cache.Dir(t.TempDir())
	file := filepath.Join(t.TempDir(), "absent")
	question := []string{"how often"}
	asked := 0
	get := func(fleeting bool) int {
		return Get(dir, question, func() Answer[int] {
			asked++
			return Answer[int]{Value: asked, From: []string{file}, Fleeting: fleeting}
		})
	}
	if get(true) != 1 || Known[int](dir, question) != 1 || get(false) != 2 {
		t.Error("a fleeting answer must be known, and never given again")
	}
	if get(false) != 2 {
		t.Error("it was asked again though nothing changed")
	}
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if Known[int](dir, question) != 0 || get(false) != 3 {
		t.Error("the answer outlived a change")
	}
}

func TestAFileThatChangesWhileItIsReadIsReadAgain(t *testing.T) {
	dir := cache.Dir(t.TempDir())
	file := filepath.Join(t.TempDir(), "file")
	asked := 0
	for range 2 {
		Get(dir, nil, func() Answer[int] {
			asked++
			if err := os.WriteFile(file, nil, 0o644); err != nil {
				t.Fatal(err)
			}
			return Answer[int]{From: []string{file}}
		})
	}
	if asked != 2 {
		t.Errorf("it was asked %d times", asked)
	}
}

func TestEachOfManyFilesCounts(t *testing.T) {
	dir := t.TempDir()
	paths := make([]string, 1001)
	for i := range paths {
		paths[i] = filepath.Join(dir, strconv.Itoa(i))
	}
	for _, i := range []int{0, 500, 501, 1000} {
		before, _ := stampsOf(paths)
		if err := os.WriteFile(paths[i], nil, 0o644); err != nil {
			t.Fatal(err)
		}
		if after, _ := stampsOf(paths); after == before {
			t.Errorf("file %d changed unseen", i)
		}
	}
}
