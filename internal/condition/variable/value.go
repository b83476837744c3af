package variable

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message/mask"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// Reader returns a function that reads a variable of env as a condition: without what changes no
// verdict, and with paths in the repository made the same for every clone. A name may end in *.
func Reader(root string, env []string) func(name string) check.Reading {
	one := func(name string) check.Reading {
		value, set := shell.LookupEnv(env, name)
		if set {
			value, set = tool.Essence(name, value)
		}
		if !set {
			return check.Reading{State: check.Absent}
		}
		if root != "" {
			value = strings.ReplaceAll(value, root, "\x00")
		}
		return check.Reading{State: check.Present, Value: value, Secret: isSecret(name, value)}
	}
	return func(name string) check.Reading {
		prefix, isPrefix := strings.CutSuffix(name, "*")
		if !isPrefix {
			return one(name)
		}
		var values []string
		for _, entry := range env {
			name, _, _ := strings.Cut(entry, "=")
			if !strings.HasPrefix(name, prefix) || tool.Incidental(name) {
				continue
			}
			if reading := one(name); reading.Secret {
				values = append(values, name)
			} else {
				values = append(values, name+"="+reading.Value)
			}
		}
		if len(values) == 0 {
			return check.Reading{State: check.Absent}
		}
		return check.Found(strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), "\x00"))
	}
}

// isSecret reports whether a value may not be digested. A switch such as COOKIE_SECURE=0 is none, whatever its name.
func isSecret(name, value string) bool {
	return !slices.Contains([]string{"0", "1", "on", "off", "yes", "no"}, strings.ToLower(value)) && mask.IsSecret(name, value)
}

// Record adds variables to a run's conditions, unless they are there already. Of a secret it keeps only that it was set.
func Record(c *check.Conditions, names []string, read func(name string) check.Reading) {
	for _, name := range names {
		switch reading := read(name); {
		case reading.State != check.Present:
			c.Unset = append(c.Unset, name)
		case reading.Secret:
			c.Set = append(c.Set, check.SetVariable{Name: name})
		default:
			c.Set = append(c.Set, check.SetVariable{Name: name, Digest: c.Digest(name, reading.Value)})
		}
	}
	slices.Sort(c.Unset)
	c.Unset = slices.Compact(c.Unset)
	slices.SortFunc(c.Set, func(a, b check.SetVariable) int { return cmp.Compare(a.Name, b.Name) })
	c.Set = slices.Compact(c.Set)
}
