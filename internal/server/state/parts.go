package state

import (
	"encoding/json"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	"github.com/hushrun/hushrun/internal/team/api"
)

const maxParts = 64 << 10

// validateParts checks the form of a result's parts.
func validateParts(r check.Result) error {
	if len(r.Sources()) > api.MaxSources || len(toJSON(r.Parts)) > maxParts {
		return api.Refuse(api.TooLarge, "a result's parts take up to %d KiB, and come from up to %d others", maxParts>>10, api.MaxSources)
	}
	if slices.ContainsFunc(r.Sources(), func(source check.Source) bool { return !validID(source.ID) }) {
		return api.Refuse(api.Invalid, "a source's ID is 1 to 64 printable ASCII characters")
	}
	return nil
}

// addToSeries lets lookups find a result that has just been stored by its series.
func (t *tx) addToSeries(repo Repository, r check.Result) {
	if r.Parts != nil {
		t.Exec(`UPDATE results SET series = $3, reuses_parts = $4 WHERE repo_id = $1 AND uid = $2`,
			repo.ID, r.ID, r.Parts.Series[:], len(r.Sources()) > 0)
	}
}

// mayReuse reports whether the caller may take the parts that passed in a result, which may be a failure.
func (a asking) mayReuse(r stored, name string) bool {
	r.passed = true
	return !r.partsWithdrawn && a.caller.mayUse(r, a.repo, name, a.lookup.InCI)
}

// sourcesOf returns the results whose parts a pass reused, and whether they are all here.
func (a asking) sourcesOf(r stored) (sources []stored, whole bool, err error) {
	if !r.reuses || !r.passed || r.standing != string(Counts) {
		return nil, true, nil
	}
	var pass check.Result
	if err := json.Unmarshal(r.body, &pass); err != nil {
		return nil, false, err
	}
	var ids []string
	for _, source := range pass.Sources() {
		ids = append(ids, source.ID)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	sources, err = a.byID(ids)
	return sources, len(sources) == len(ids), err
}

func (a asking) byID(ids []string) (found []stored, err error) {
	for some := range slices.Chunk(ids, keysPerQuery) {
		args := []any{a.repo.ID}
		for _, id := range some {
			args = append(args, id)
		}
		rows, err := db.All(a, storedFields, selectStored+`uid IN (`+db.Marks(2, len(some))+`)`, args...)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// addWithdrawnSources answers for the passes that only the caller holds.
func (a asking) addWithdrawnSources() error {
	sources, err := a.byID(slices.DeleteFunc(a.lookup.Sources, func(id string) bool { return !validID(id) }))
	for _, source := range sources {
		if source.standing != string(Counts) || source.partsWithdrawn {
			a.answer.Withdrawn = append(a.answer.Withdrawn, source.id)
		}
	}
	return err
}

// addRecent adds the newest results of a series, and the failures without parts that share a key with them.
func (a asking) addRecent() error {
	series := a.lookup.Series
	if series == (check.Key{}) {
		return nil
	}
	found, err := db.All(a, storedFields, `WITH newest AS (
			SELECT id, check_key FROM results WHERE repo_id = $1 AND series = $2 ORDER BY id DESC LIMIT $3)
		`+selectStored+`id IN (SELECT id FROM newest UNION ALL
			SELECT f.id FROM newest n JOIN results f ON f.repo_id = $1 AND f.check_key = n.check_key
			WHERE NOT f.superseded AND NOT f.passed AND f.series IS NULL)
		ORDER BY id`, a.repo.ID, series[:], check.RecentResults)
	for _, r := range found {
		usable := a.mayReuse(r, a.lookup.Names[series])
		if !usable {
			a.answer.Withdrawn = append(a.answer.Withdrawn, r.id)
		}
		if usable || !r.passed {
			a.answer.Recent = append(a.answer.Recent, r.body)
		}
	}
	return err
}
