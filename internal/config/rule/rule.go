// Package rule is counts_from: what a machine must be for its run of a check
// to count. It parses a rule, measures the machine, and compares the two.
package rule

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// Rule is one counts_from. The zero Rule, as for "anywhere", asks for nothing.
// Every list in it is sorted, has no repeats, and means any of its values.
type Rule struct {
	os, arch []string
	tools    []need // by name
	env      []need // by name
}

// need is a tool and its allowed versions, or a variable and its allowed values.
type need struct {
	name   string
	values []string
}

// IsZero reports whether the rule asks for nothing.
func (r Rule) IsZero() bool { return len(r.os)+len(r.arch)+len(r.tools)+len(r.env) == 0 }

// NamesTools reports whether only a run can tell if the rule is met.
func (r Rule) NamesTools() bool { return len(r.tools) > 0 }

// Names reports whether the rule asks for a version of the runtime.
func (r Rule) Names(runtime string) bool {
	return slices.ContainsFunc(r.tools, func(n need) bool { return n.name == runtime })
}

// String is the rule as it joins a key, such as "os=linux go=1.25|1.26", and
// "" for the zero Rule. Order and repeats in the file don't change it. A
// variable's values appear as digests, so it is safe to print.
func (r Rule) String() string {
	var parts []string
	add := func(name string, values []string) {
		if len(values) > 0 {
			parts = append(parts, name+"="+strings.Join(values, "|"))
		}
	}
	add("os", r.os)
	add("arch", r.arch)
	for _, t := range r.tools {
		add(t.name, t.values)
	}
	for _, v := range r.env {
		digests := make([]string, len(v.values))
		for i, value := range v.values {
			digests[i] = check.Digest(value)
		}
		add("env."+v.name, digests)
	}
	return strings.Join(parts, " ")
}

// UnmetHere says why this machine's os, arch or env doesn't meet the rule, or
// returns "" when they do. It starts nothing.
func (r Rule) UnmetHere(env []string) string {
	var unmet []string
	if len(r.os) > 0 && !slices.Contains(r.os, thisOS()) {
		unmet = append(unmet, fmt.Sprintf("needs %s, this is %s", anyOf(r.os), thisOS()))
	}
	if len(r.arch) > 0 && !slices.Contains(r.arch, runtime.GOARCH) {
		unmet = append(unmet, fmt.Sprintf("needs %s, this is %s", anyOf(r.arch), runtime.GOARCH))
	}
	for _, v := range r.env {
		if value, ok := shell.LookupEnv(env, v.name); !ok {
			unmet = append(unmet, v.unmetVariable("it isn't set"))
		} else if !slices.Contains(v.values, value) {
			unmet = append(unmet, v.unmetVariable("it holds something else"))
		}
	}
	return strings.Join(unmet, "; ")
}

func (n need) unmetVariable(why string) string {
	return fmt.Sprintf("needs %s as in hushrun.yaml, %s", n.name, why)
}

func (n need) unmetTool(why string) string {
	return fmt.Sprintf("needs %s %s, %s", n.name, anyOf(n.values), why)
}

func anyOf(values []string) string { return strings.Join(values, " or ") }

func thisOS() string {
	if runtime.GOOS == "darwin" {
		return "macos"
	}
	return runtime.GOOS
}

// matches reports whether want names version: the same, or a prefix of its
// dotted segments. A release's number never names a pre-release under it.
func matches(want, version string) bool {
	return strings.HasPrefix(version+".", want+".") && isRelease(want) == isRelease(version)
}

func isRelease(version string) bool { return strings.Trim(version, digits+".") == "" }
