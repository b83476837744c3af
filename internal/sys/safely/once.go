package safely

import "sync"

// Once holds one answer for each key. The zero Once is empty, and it is safe for concurrent use.
type Once[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]*answer[V]
}

type answer[V any] struct {
	sync.Once
	value V
	found bool
}

// Get returns the key's answer. The first to ask works it out, and the others
// wait, so work mustn't ask for the same key.
func (m *Once[K, V]) Get(key K, work func() V) V {
	m.mu.Lock()
	if m.answers == nil {
		m.answers = map[K]*answer[V]{}
	}
	a := m.answers[key]
	if a == nil {
		a = new(answer[V])
		m.answers[key] = a
	}
	m.mu.Unlock()
	a.Do(func() {
		a.value = work()
		a.found = true
	})
	if !a.found {
		panic("an earlier read of the same file panicked") // the zero value would pass for an answer
	}
	return a.value
}
