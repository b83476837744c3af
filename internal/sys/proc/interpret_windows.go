package proc

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Cmd prepares a command as Git Bash would start it. Its program may be a batch file or a script.
func Cmd(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	program, err := findProgram(args[0])
	if err != nil {
		cmd.Err = err
		return cmd
	}
	cmd.Path = program
	cmd.Err = nil
	switch strings.ToLower(filepath.Ext(program)) {
	case ".exe", ".com":
	case ".cmd", ".bat":
		cmd.Path = cmp.Or(os.Getenv("ComSpec"), filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"))
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: batchCommandLine(program, args[1:])}
	default:
		if isText(program) {
			cmd.Path, cmd.Err = findShell()
			cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: shellCommandLine(args)}
		}
	}
	return cmd
}

// findProgram returns a program's absolute path, with backslashes: cmd.exe takes a slash for the start of an option.
// It also finds a script that has no extension.
func findProgram(name string) (string, error) {
	program, err := lookPath(name)
	if err != nil {
		program = plainFileOnPath(name)
	}
	if program == "" {
		return "", err
	}
	return filepath.Abs(program)
}

// findShell returns the sh on PATH, or else that of Git for Windows, which has git.exe in cmd or in mingw64\bin.
func findShell() (string, error) {
	git, _ := exec.LookPath("git")
	for _, shell := range []string{"sh", filepath.Join(git, `..\..\bin\sh`), filepath.Join(git, `..\..\..\bin\sh`)} {
		if path, err := exec.LookPath(shell); err == nil {
			return path, nil
		}
	}
	return "", errors.New("it is a script, and there is no sh to run it")
}

// shellCommandLine has sh start a script, which is how its #! line gets read.
// Git's sh expands wildcards in any word of its command line that isn't quoted.
func shellCommandLine(args []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	line := `sh -c "exec \"$@\"" sh "` + escape.Replace(filepath.ToSlash(args[0])) + `"`
	for _, arg := range args[1:] {
		line += ` "` + escape.Replace(arg) + `"`
	}
	return line
}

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
