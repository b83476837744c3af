package place

import "os"

// AppendTo adds a line to the file that a variable of GitHub Actions names,
// such as GITHUB_OUTPUT. It does nothing where there is no such file.
func AppendTo(variable, line string) {
	if file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); err == nil {
		_, _ = file.WriteString(line + "\n")
		_ = file.Close()
	}
}
