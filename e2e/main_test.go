//go:build unix

// Package e2e tests hushrun through its built binary, with real git.
package e2e

import (
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m, "hushrun") }

func TestRun(t *testing.T) { harness.Scripts(t, "testdata/run", nil) }

func TestCI(t *testing.T) { harness.Scripts(t, "testdata/ci", nil) }

func TestReady(t *testing.T) { harness.Scripts(t, "testdata/ready", nil) }

func TestHooks(t *testing.T) { harness.Scripts(t, "testdata/hooks", nil) }
