package place

import (
	"os"
	"strings"
)

// agentName returns the coding agent that started this process, or "". It
// ignores what is also set for people, such as CURSOR_TRACE_ID and CODEX_HOME.
func agentName(getenv environment, terminal bool, onDevin func() bool) string {
	switch agent := strings.ToLower(getenv("AGENT")); agent {
	case "amp", "goose", "crush", "opencode": // before Claude Code's markers, which Amp sets too
		return agent
	}
	for _, marker := range [...]struct{ variable, agent string }{
		{"CLAUDE_CODE_CHILD_SESSION", "claude-code"},
		{"CODEX_THREAD_ID", "codex"},
		{"CODEX_CI", "codex"},
		{"CODEX_SANDBOX", "codex"},
		{"CURSOR_AGENT", "cursor"},
		{"GEMINI_CLI", "gemini-cli"},
		{"COPILOT_CLI", "copilot"},
		{"COPILOT_AGENT", "copilot"},
		{"OPENCODE", "opencode"},
		{"ANTIGRAVITY_AGENT", "antigravity"},
		{"AUGMENT_AGENT", "augment"},
	} {
		if getenv.on(marker.variable) {
			return marker.agent
		}
	}
	switch {
	case getenv("CURSOR_EXTENSION_HOST_ROLE") == "agent-exec":
		return "cursor"
	case getenv.on("AI_AGENT"):
		return productName(getenv("AI_AGENT"))
	case getenv.on("CLAUDECODE") && !terminal && !inEditor(getenv):
		return "claude-code"
	case onDevin():
		return "devin"
	}
	return ""
}

// productName takes the name from name[@version], as far as it is safe to show.
func productName(value string) string {
	name := strings.ToLower(value)
	if end := strings.IndexFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}); end >= 0 {
		name = name[:end]
	}
	if name == "" || name == "1" || name == "true" {
		return "agent"
	}
	return name[:min(len(name), 40)]
}

// inEditor reports whether an editor's terminal or git integration started
// this process. Editor extensions set CLAUDECODE there for people too.
func inEditor(getenv environment) bool {
	return getenv("TERM_PROGRAM") == "vscode" || getenv("VSCODE_GIT_IPC_HANDLE") != "" ||
		strings.HasPrefix(getenv("TERMINAL_EMULATOR"), "JetBrains")
}

func onDevin() bool {
	_, err := os.Stat("/opt/.devin")
	return err == nil
}
