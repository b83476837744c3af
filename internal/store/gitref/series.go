package gitref

import (
	"context"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/blob"
)

// manifestsPrefix holds a ref for each result that has a manifest. No lookup lists or fetches them.
const manifestsPrefix = "refs/hushrun/parts/v1/"

const (
	maxManifest = 1 << 20
	// When there are more than mostLinks, the newest keptLinks stay. Each may have a ref, which every push is told of.
	mostLinks = 600
	keptLinks = 500
)

// link leads from a series to one of its results. It is stored as an entry with
// the series' key and the result's tag and time, and with these fields as its details.
type link struct {
	Kind         byte
	Key          check.Key
	Failed       bool
	ManifestID   check.BlobID
	ManifestSize uint32
}

const linkSize = 1 + len(check.Key{}) + 1 + len(check.BlobID{}) + 4

func newLink(r check.Result, e entry) entry {
	l := link{Kind: linkDetails, Key: r.Key, Failed: e.failed, ManifestID: r.Manifest().ID, ManifestSize: clamp(r.Manifest().Size)}
	details, _ := binary.Append(nil, binary.BigEndian, l) // its fields have fixed sizes
	return entry{key: shorten(r.Parts.Series), tag: e.tag, at: e.at, details: details}
}

// link reads an entry's link. One that is cut short counts as leading to a failure that is gone.
func (e entry) link() link {
	var l link
	if _, err := binary.Decode(e.details, binary.BigEndian, &l); err != nil {
		return link{Failed: true}
	}
	return l
}

// afterLink returns an entry with the details that follow a link's fields. For a failure they hold its conditions.
func (e entry) afterLink() entry {
	return entry{details: e.details[min(len(e.details), linkSize):]}
}

func (l link) manifest() check.Blob { return check.Blob{ID: l.ManifestID, Size: int64(l.ManifestSize)} }

// newestLinks returns the links that are worth keeping. Each series loses only its oldest.
func newestLinks(links []entry, now time.Time) (kept []entry) {
	count := map[shortKey]int{}
	done := map[string]bool{}
	for _, e := range slices.Backward(links) {
		if done[e.refName()] || len(kept) == keptLinks || count[e.key] == check.RecentResults {
			continue
		}
		done[e.refName()] = true
		count[e.key]++
		// No clock drops a failure.
		if e.link().Failed || e.at >= clamp(now.Add(-check.RecentAge).Unix()) {
			kept = append(kept, e)
		}
	}
	slices.Reverse(kept)
	return kept
}

// Recent implements store.Store.
func (s *Store) Recent(ctx context.Context, series check.Key) ([]check.Result, error) {
	all, waiting, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	histories := map[shortKey][]entry{}
	for _, history := range all.histories() {
		histories[history[0].key] = history
	}
	var results []check.Result
	done := map[tag]bool{}
	for _, e := range slices.Backward(all.links) {
		if e.key != shorten(series) || done[e.tag] || len(results) == check.RecentResults {
			continue
		}
		done[e.tag] = true
		l := e.link()
		r, ok := s.linked(all, histories[shorten(l.Key)], e, waiting, series)
		if !ok && l.Failed {
			break
		}
		if d, err := all.details(e.afterLink()); err == nil && r.Conditions == nil {
			r.Conditions = d.Conditions
		}
		if ok {
			results = append(results, r.WithManifest(l.manifest()))
		}
	}
	slices.Reverse(results)
	return results, nil
}

// linked returns the result that a link leads to, given the history of its key.
func (s *Store) linked(all segment, history []entry, link entry, waiting []letter, series check.Key) (check.Result, bool) {
	key := link.link().Key
	var results []check.Result
	id := ""
	for _, e := range history {
		if e.tag != link.tag && !e.failed { // only failures can rule it out
			continue
		}
		found := s.results(all, []entry{e}, key, waiting)
		if e.tag == link.tag && len(found) > 0 {
			id = found[0].ID
		}
		results = append(results, found...)
	}
	for _, r := range check.OfSeries(results, series) {
		if r.ID == id {
			return r, true
		}
	}
	return check.Result{}, false
}

// FetchManifests implements store.Shared, with one fetch.
func (s *Store) FetchManifests(ctx context.Context, results []check.Result) error {
	manifests := blob.In(s.blobs, check.PartsBlob)
	missing := map[check.Blob]bool{}
	for _, r := range results {
		missing[r.Manifest()] = r.Manifest().Exists() && !manifests.Has(r.Manifest())
	}
	all, _, err := s.known()
	if err != nil {
		return notShared(err)
	}
	var names []string
	var wanted []check.Blob
	for _, e := range slices.Backward(all.links) {
		if manifest := e.link().manifest(); missing[manifest] {
			missing[manifest] = false
			names = append(names, e.refName())
			wanted = append(wanted, manifest)
		}
	}
	if len(names) == 0 {
		return nil
	}
	files, err := s.fetchFiles(ctx, manifestsPrefix, names, maxManifest)
	for i, file := range files {
		// One that is absent or damaged isn't kept, and its parts run.
		_ = manifests.Receive(wanted[i], func(w io.Writer) error {
			_, err := w.Write(file)
			return err
		})
	}
	return notShared(err)
}
