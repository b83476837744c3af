package store

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// The results are given as they arrived, and dated by the order of their letters. A z is dated tomorrow.
// In the answer, a failure in brackets lends no part.
func TestNeitherALateDeliveryNorAWrongClockBuriesAFailure(t *testing.T) {
	now := time.Now()
	for arrived, want := range map[string]string{
		"a- b+":    "a- b+",
		"b- a+":    "a+ b-",
		"b+ a-":    "b+ a-",
		"b- a-":    "b- (a-)",
		"z+ a-":    "a-",
		"z- a+ b+": "a+ b+ (z-)",
	} {
		results := history(arrived)
		for i, r := range results {
			results[i].At = now.Add(time.Duration(int(r.ID[0])-'c') * time.Hour)
			results[i].Parts = &check.Parts{}
		}
		var got []string
		for _, r := range inSafeOrder(results, now) {
			if r.Parts.Withdrawn {
				r.ID = "(" + r.ID + ")"
			}
			got = append(got, r.ID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q", arrived, got)
		}
	}
}

// damagedStore is a shared store whose copy on this machine can't be read.
type damagedStore struct{ Shared }

func (damagedStore) Lookup(context.Context, ...check.Key) (Histories, error) {
	return nil, &NotSharedError{Damaged: true}
}

func (damagedStore) Recent(context.Context, check.Key) ([]check.Result, error) {
	return nil, &NotSharedError{Damaged: true}
}

func TestNoOwnPassCountsWhileFetchedFailuresCannotBeRead(t *testing.T) {
	b := Backend{Local: local.Open(cache.Dir(t.TempDir()), "repository"), Shared: damagedStore{}}
	pass := check.Result{ID: "a", Outcome: check.Passed, At: time.Now(), Parts: &check.Parts{}}
	if err := b.Local.Record(t.Context(), pass); err != nil {
		t.Fatal(err)
	}
	found, _ := b.Lookup(t.Context(), pass.Key)
	recent, _ := b.Recent(t.Context(), pass.Parts.Series)
	if len(found) > 0 || len(recent) > 0 {
		t.Errorf("the key has %v, and the series %v", found, recent)
	}
}
