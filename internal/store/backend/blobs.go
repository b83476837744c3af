package backend

import "github.com/hushrun/hushrun/internal/check"

// withOwnBlobs gives the shared copy of a result what stayed on this machine.
func withOwnBlobs(shared, own check.Result) check.Result {
	if !shared.Outputs.Exists() && own.Outputs.Exists() {
		shared.Outputs, shared.Outputs.Unshared = own.Outputs, true
	}
	if !shared.Log.Exists() {
		shared.Log, shared.NoLog = own.Log, own.NoLog
	}
	return shared
}
