package auth

import (
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/hushrun/hushrun/internal/team/api"
)

// generation is how many keys a Limiter meets before it forgets the idle ones.
const generation = 20_000

// Limiter gives each key its own allowance, in bounded memory.
type Limiter struct {
	rate  rate.Limit
	burst int

	mu           sync.Mutex
	young, older map[string]*rate.Limiter
}

// NewLimiter allows each key burst requests at once, and perSecond from then on.
func NewLimiter(perSecond float64, burst int) *Limiter {
	return &Limiter{rate: rate.Limit(perSecond), burst: burst, young: map[string]*rate.Limiter{}}
}

// Allow spends one request of a key, or refuses with TooFast.
func (l *Limiter) Allow(key string) error {
	l.mu.Lock()
	bucket := l.young[key]
	if bucket == nil {
		bucket = l.older[key]
		if bucket == nil {
			bucket = rate.NewLimiter(l.rate, l.burst)
		}
		if len(l.young) >= generation {
			l.older = l.young
			l.young = map[string]*rate.Limiter{}
		}
		l.young[key] = bucket
	}
	l.mu.Unlock()
	if !bucket.Allow() {
		return api.Refuse(api.TooFast, "there were too many requests").Advise("Try again in a minute")
	}
	return nil
}

// Address returns whom to count a request against. Behind a proxy that is the
// last entry of X-Forwarded-For, the only one that the caller can't choose. An
// IPv6 caller has a whole /64 to pick from, so that is one address here.
func Address(r *http.Request, behindProxy bool) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr()
	if chain := strings.Join(r.Header.Values("X-Forwarded-For"), ","); behindProxy {
		if forwarded, err := netip.ParseAddr(strings.TrimSpace(chain[strings.LastIndex(chain, ",")+1:])); err == nil {
			addr = forwarded
		}
	}
	addr = addr.Unmap()
	if addr.Is6() && !addr.IsLoopback() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}
