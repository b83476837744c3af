package config

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/hushrun/hushrun/internal/sys/safely"
)

const (
	packageFile  = "package.json"
	misspeltFile = "hushrun.yml"

	maxYAMLSize    = 256 << 10
	maxPackageSize = 16 << 20
)

// Error is a fault in a configuration file.
type Error struct {
	File string
	// Line and Column count from 1. Both are 0 for a fault of the whole file.
	Line, Column int
	// Message gives the cause and then the fix, on one line.
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// Load reads the configuration from a repository's root. Without any, it
// returns an empty Config. Every error is an *Error.
func Load(fsys fs.FS) (*Config, error) {
	config, err := loadYAML(fsys)
	if err != nil {
		return nil, err
	}
	data, err := safely.ReadFile(fsys, packageFile, maxPackageSize)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, safely.ErrNotAFile) {
		return config, nil
	}
	if err != nil {
		return nil, unreadable(packageFile, err)
	}
	if err := config.applyPackage(data); err != nil {
		return nil, err
	}
	return config, nil
}

func loadYAML(fsys fs.FS) (*Config, error) {
	data, err := safely.ReadFile(fsys, FileName, maxYAMLSize)
	if err == nil {
		return parseYAML(data)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(FileName, err)
	}
	// To ignore a file that was meant to hold rules would skip wrongly.
	if _, err := fs.Lstat(fsys, FileName); err == nil {
		return nil, &Error{File: FileName, Message: "it is a link to a file that isn't there. Restore that file, or remove the link"}
	}
	if _, err := fs.Lstat(fsys, misspeltFile); err == nil {
		return nil, &Error{File: misspeltFile, Message: "hushrun doesn't read this file. Rename it to " + FileName}
	}
	return &Config{}, nil
}

func unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: name, Message: fmt.Sprintf("can't be read: %v. Make it an ordinary, readable text file", err)}
}
