package setup

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
)

const (
	agentsFile  = "AGENTS.md"
	agentsStart = "<!-- hushrun -->\n"
	agentsEnd   = "<!-- /hushrun -->\n"
	agentsTitle = "# Notes for coding agents\n"
)

const agentsSection = agentsStart + `
## Checks run through hushrun

hushrun skips a check that these exact files have already passed, whether on a
laptop, in CI or in an agent's sandbox.

- Start checks through the project's scripts, or as hushrun prints them. A tool
  that you call directly records nothing.
- A skip exits 0 and counts as a pass. A failure is real, so fix its cause.
- Before you push, commit, and run the checks that this lists as missing:
  ~PROGRAM ready~.
- To run a check in spite of a pass, give its name and its exact command, in
  its own directory: ~PROGRAM run --force NAME -- COMMAND~.FORCED
  Leave ~hushrun run~ in scripts and CI files.
- A fresh clone has no pre-push hook, which checks a push and shares passes.
  Add it once: ~PROGRAM hook install~.
- List what a check writes in ~.gitignore~, or its result isn't recorded.
- Never commit a token (~hra_…~, ~hru_…~) or a machine key. Change hushrun's
  backend, variables and CI permissions only when you are asked to.
MORE
` + agentsEnd

func (p *planner) writeAgents() {
	text := p.draft.Text(agentsFile)
	if len(p.wraps) == 0 || strings.Contains(text, "hushrun") {
		return
	}
	program := "hushrun"
	if root := p.scripts.Packages.Nearest("."); root != nil && len(p.Reasons["package.json"]) > 0 {
		launcher := p.scripts.Packages.Manager(".").Launcher()
		if len(launcher) == 1 { // before an install, npx and bunx would fetch the registry's hushrun, which is another project
			launcher = append(launcher, "--no-install")
		}
		program = strings.Join(launcher, " ") + " hushrun"
	}
	var more string
	if p.Backend.Kind == config.ServerBackend {
		more = "- More: <" + p.Backend.Origin + "/docs/for-agents.md>\n"
	}
	blanks := strings.NewReplacer("~", "`", "PROGRAM", program, "FORCED", p.forcedExample(program), "MORE", more)
	section := "\n" + blanks.Replace(agentsSection)
	if text == "" {
		section = agentsTitle + section
	}
	p.draft.Append(agentsFile, section)
	p.explain(agentsFile, "coding agents learn how to run checks here")
	if claude := p.draft.Text("CLAUDE.md"); claude != "" && claude != text && !strings.Contains(claude, agentsFile) {
		p.note("Add a line `@%s` to CLAUDE.md, so that Claude Code reads the new section.", agentsFile)
	}
}

// forcedExample shows how a wrapped script is forced with no need to know its name and command, if there is one.
func (p *planner) forcedExample(program string) string {
	i := slices.IndexFunc(p.wraps, func(s *site) bool { return s.script() != nil && s.script().Dir == "." })
	if i < 0 {
		return ""
	}
	script := p.scripts.Packages.Manager(".").RunLine(".", p.wraps[i].calls[0].Via.Name, nil)
	return "\n  Or force a whole script: `" + program + " run --force -- " + script + "`."
}

// withoutAgentsSection undoes writeAgents. It returns "" for a file that init made.
func withoutAgentsSection(text string) string {
	end := edit.LineEnd(text)
	before, rest, started := strings.Cut(text, strings.TrimSpace(agentsStart))
	_, after, ended := strings.Cut(rest, strings.TrimSpace(agentsEnd))
	if !started || !ended {
		return text
	}
	before = strings.TrimSuffix(before, end)
	if after == "" {
		before = strings.TrimSuffix(before, end)
	}
	text = before + strings.TrimPrefix(after, end)
	if strings.TrimSpace(text) == strings.TrimSpace(agentsTitle) {
		return ""
	}
	return text
}
