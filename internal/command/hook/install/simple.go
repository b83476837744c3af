package install

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// simple-git-hooks takes one command for a hook, so the hook is a script that
// the command reads first. The call has no quotes, and so fits in any string of
// JSON or JavaScript.
const (
	simpleScript = ".hushrun-pre-push.sh"
	simpleCall   = "[ ! -f " + simpleScript + " ] || . ./" + simpleScript + "; "
	simpleEntry  = `"pre-push": "` + simpleCall + `true"`
)

// simpleConfigs lists the configs of simple-git-hooks, in the order in which it tries them.
func (s *site) simpleConfigs() (paths []string) {
	for _, name := range []string{
		".simple-git-hooks.cjs", ".simple-git-hooks.js", ".simple-git-hooks.mjs", "simple-git-hooks.cjs", "simple-git-hooks.js",
		"simple-git-hooks.mjs", ".simple-git-hooks.json", "simple-git-hooks.json", "package.json",
	} {
		if config := read(s.inTree(name)); config.exists && (name != "package.json" || simpleObject(config) >= 0) {
			paths = append(paths, config.path)
		}
	}
	return paths
}

// simpleObject returns the offset of the brace that opens a config's hooks, or -1.
func simpleObject(config file) int {
	switch {
	case filepath.Base(config.path) == "package.json":
		if hooks := gjson.Get(config.text, "simple-git-hooks"); hooks.IsObject() {
			return hooks.Index
		}
	case filepath.Ext(config.path) == ".json":
		if start := strings.TrimLeft(config.text, " \t\r\n\uFEFF"); strings.HasPrefix(start, "{") {
			return len(config.text) - len(start)
		}
	default:
		if match := regexp.MustCompile(`(?m)^(module\.exports\s*=|export\s+default)\s*\{`).FindStringIndex(config.text); match != nil {
			return match[1] - 1
		}
	}
	return -1
}

// simpleHooks returns the part of a config that lists the hooks, and its offset.
func simpleHooks(config file) (hooks string, offset int) {
	offset = max(simpleObject(config), 0)
	if filepath.Base(config.path) == "package.json" {
		return gjson.Get(config.text, "simple-git-hooks").Raw, offset
	}
	return config.text[offset:], offset
}

// simpleKey finds the key pre-push, up to the start of its value.
func simpleKey(hooks string) []int {
	return regexp.MustCompile(`(?m)(^|[{,])[ \t]*["']pre-push["']\s*:\s*`).FindStringIndex(withoutCommentLines(hooks))
}

// withoutCommentLines blanks lines that start with //, and keeps every offset.
func withoutCommentLines(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "//") {
			line = strings.Repeat("\n", len(line))
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// simpleHasPush reports whether simple-git-hooks would overwrite or delete
// git's pre-push file. It spares the file only under preserveUnused.
func (s *site) simpleHasPush() bool {
	paths := s.simpleConfigs()
	if len(paths) == 0 {
		return false
	}
	hooks, _ := simpleHooks(read(paths[0]))
	spared := regexp.MustCompile(`preserveUnused["']?\s*:\s*(true|\[[^\]]*pre-push)`)
	return simpleKey(hooks) != nil || !spared.MatchString(withoutCommentLines(hooks))
}

func (p *planner) addToSimple() error {
	if err := p.addScript(p.inTree(simpleScript)); err != nil {
		return err
	}
	config := read(p.simpleConfigs()[0])
	text, ok := withSimpleCall(config)
	if !ok {
		return fmt.Errorf("hushrun can't edit %s. Start its pre-push command with `%s`, then install again",
			p.show(config.path), simpleCall)
	}
	return p.put(config, text)
}

// withSimpleCall starts a config's pre-push command with the call, or adds one.
func withSimpleCall(config file) (string, bool) {
	hooks, at := simpleHooks(config)
	var added string
	switch key := simpleKey(hooks); {
	case strings.Contains(hooks, simpleCall):
	case key != nil && key[1] < len(hooks) && strings.IndexByte("\"'`", hooks[key[1]]) >= 0:
		at, added = at+key[1]+1, simpleCall
	case key == nil && simpleObject(config) >= 0:
		// The new entry is spaced like the first one.
		rest := strings.TrimLeft(hooks[1:], " \t\r\n")
		at, added = at+1, hooks[1:len(hooks)-len(rest)]+simpleEntry+","
		if strings.HasPrefix(rest, "}") {
			added = simpleEntry
		}
	default:
		return "", false
	}
	return config.text[:at] + added + config.text[at:], true
}

// withoutSimpleCall undoes withSimpleCall, in a config or in a hook written from it.
func withoutSimpleCall(text string) string {
	if before, after, found := strings.Cut(text, simpleEntry); found {
		return strings.TrimRight(before, " \t\r\n") + strings.TrimPrefix(after, ",")
	}
	return strings.Replace(text, simpleCall, "", 1)
}
