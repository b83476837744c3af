package local

import "encoding/json"

// Warm has encoding/json learn this package's types, which otherwise takes a
// tenth of a small skip. It is for a goroutine that would otherwise wait.
func Warm() {
	_, _ = json.Marshal(Event{})
	if line, err := json.Marshal(record{}); err == nil {
		_ = json.Unmarshal(line, new(record))
	}
}
