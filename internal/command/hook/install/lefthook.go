package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	lefthookJob    = "hushrun.sh"
	lefthookHeader = "# Made by `hushrun hook install`.\n"
)

// lefthookConfigs lists lefthook's config files, the shared ones before the local.
func (s *site) lefthookConfigs() (paths []string) {
	for _, local := range []string{"", "-local"} {
		for _, extension := range []string{".yml", ".yaml", ".json", ".jsonc", ".toml"} {
			for _, name := range []string{"lefthook", ".lefthook", ".config/lefthook"} {
				if path := s.inTree(name + local + extension); read(path).exists {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

func (s *site) usesLefthook() bool { return len(s.lefthookConfigs()) > 0 }

// lefthookHasPush is false where lefthook has no pre-push jobs. It leaves git's
// file alone then, and giving it one would make it displace another's hook.
func (s *site) lefthookHasPush() bool {
	configured := func(path string) bool {
		for line := range strings.Lines(read(path).text) {
			if strings.HasPrefix(strings.TrimLeft(line, " \t\"'[{\uFEFF"), hookName) {
				return true
			}
		}
		return false
	}
	return s.usesLefthook() && isLefthook(s.liveHook()) || slices.ContainsFunc(s.lefthookConfigs(), configured)
}

func isLefthook(hook file) bool { return strings.Contains(hook.text, "call_lefthook") }

// lefthookScript is the path of hushrun's job. It is a script, since lefthook
// leaves out its commands when a push changes no file.
func (s *site) lefthookScript() string {
	var dir string
	for _, path := range s.lefthookConfigs() {
		if _, value := entry(parseYAML(read(path).text), "source_dir"); value != nil {
			dir = value.Value
		}
	}
	return s.inTree(filepath.Join(cmp.Or(dir, ".lefthook"), hookName, lefthookJob))
}

// addToLefthook lists the job in the first config that can take it as added
// lines, or else in a new local config.
func (p *planner) addToLefthook() error {
	if err := p.addScript(p.lefthookScript()); err != nil {
		return err
	}
	paths := p.lefthookConfigs()
	if slices.ContainsFunc(paths, listsJob) {
		return nil
	}
	for _, path := range paths {
		config := read(path)
		if text, ok := withJob(config.text); ok && config.plain && strings.HasPrefix(filepath.Ext(path), ".y") {
			return p.put(config, text)
		}
	}
	if last := paths[len(paths)-1]; strings.Contains(filepath.Base(last), "-local") {
		return fmt.Errorf("hushrun can't add lines to %s. "+
			"Under pre-push.scripts, add %q with runner: sh and use_stdin: true, then install again", p.show(last), lefthookJob)
	}
	text, _ := withJob(lefthookHeader)
	return p.put(read(p.inTree("lefthook-local.yml")), text)
}

func listsJob(config string) bool { return strings.Contains(read(config).text, lefthookJob) }

// withJob adds the job to a config in YAML's block style, and changes no other line.
func withJob(config string) (string, bool) {
	job := []string{hookName + ":", "scripts:", `"` + lefthookJob + `":`}
	lines := slices.Collect(strings.Lines(config))
	parent, at := parseYAML(config), len(lines)
	for len(job) > 1 {
		merge, _ := entry(parent, "<<")
		if parent == nil || parent.Kind != yaml.MappingNode || parent.Style&yaml.FlowStyle != 0 || merge != nil {
			return "", false
		}
		key, value := entry(parent, strings.TrimSuffix(job[0], ":"))
		if key == nil {
			break
		}
		parent = value
		at = key.Line
		job = job[1:]
	}
	var indent string
	if len(parent.Content) > 0 {
		indent = strings.Repeat(" ", parent.Content[0].Column-1)
	}
	if at >= len(lines) && !strings.HasSuffix(config, "\n") {
		at = 0 // Ending the last line would change it.
	}
	newline := "\n"
	if strings.Contains(config, "\r\n") {
		newline = "\r\n"
	}
	added := indent + begin + newline
	for depth, line := range job {
		added += indent + strings.Repeat("  ", depth) + line + newline
	}
	for _, line := range []string{"runner: sh", "use_stdin: true"} {
		added += indent + strings.Repeat("  ", len(job)) + line + newline
	}
	text := strings.Join(slices.Insert(lines, min(at, len(lines)), added+indent+end+newline), "")

	// Reading the result back settles every layout that wasn't foreseen.
	node := parseYAML(text)
	for _, key := range []string{hookName, "scripts", lefthookJob, "use_stdin"} {
		_, node = entry(node, key)
	}
	return text, node != nil && node.Value == "true" && hasBlock(text)
}

// parseYAML returns the top of a document, or nil if it isn't valid.
func parseYAML(text string) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return nil
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}
	}
	return document.Content[0]
}

func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping != nil && mapping.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == name {
				return pair[0], pair[1]
			}
		}
	}
	return nil, nil
}
