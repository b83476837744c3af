package proc

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// batchCommandLine returns the command line with which cmd.exe runs a .cmd or
// .bat file, such as npm's shims, with every argument kept as text.
//
// A shim hands %* to its program, so cmd.exe reads the words twice. Inside
// quotes nothing but % and the quote itself is special either time, and a
// doubled quote keeps cmd.exe inside them.
func batchCommandLine(script string, args []string) string {
	line := `cmd.exe /e:on /v:off /d /s /c "` + quoteForBatch(script)
	for _, arg := range args {
		line += " " + quoteForBatch(arg)
	}
	return line + `"`
}

func quoteForBatch(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\r\n\"%!^&|<>()=,;`'") {
		return word
	}
	var quoted strings.Builder
	backslashes := 0 // those before a quote must be doubled for the program that reads the word
	for _, r := range word {
		switch r {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			quoted.WriteString("%%cd:~,%") // a % and an empty substring, which ends any variable's name
		case '\r', '\n':
			quoted.WriteByte(' ') // cmd.exe would end the command here
		default:
			quoted.WriteRune(r)
		}
		backslashes++
		if r != '\\' {
			backslashes = 0
		}
	}
	return `"` + quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}

// Cmd prepares a command that runs beside others. As with Run, its program may be a batch file.
func Cmd(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	interpretBatch(cmd)
	return cmd
}

// interpretBatch has cmd.exe start the command if it is a batch file.
func interpretBatch(cmd *exec.Cmd) {
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext == ".cmd" || ext == ".bat" {
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: batchCommandLine(cmd.Path, cmd.Args[1:])}
		cmd.Path = cmp.Or(os.Getenv("ComSpec"), filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"))
	}
}
