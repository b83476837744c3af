package local_test

import (
	"os"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

// However a crash leaves a failure's line in the list of a series, the pass before it lends no part.
func FuzzDamagedSeries(f *testing.F) {
	f.Add("\x00\x00\x00")
	f.Add(storetest.Key("other").String()[:40])
	f.Add(storetest.Key("other").String() + " ID fai")
	f.Fuzz(func(t *testing.T, line string) {
		if line == "" || strings.Contains(line, "\n") || strings.Contains(line, string(check.Passed)) {
			return
		}
		s := open(t)
		series := storetest.Series("test")
		_ = s.Record(t.Context(), storetest.WithParts(storetest.Result("test", check.Passed), "test"))
		file, err := s.dir.Sub("series").OpenFile(series.String(), os.O_WRONLY|os.O_APPEND)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = file.WriteString("\n" + line)
		_ = file.Close()
		if recent, _ := s.Recent(t.Context(), series); len(recent) > 0 {
			t.Errorf("the series has %+v", recent)
		}
	})
}
