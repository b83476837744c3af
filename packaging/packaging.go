// Package packaging holds the scripts that install and launch hushrun.
package packaging

import "embed"

// Launcher is the npm package's bin folder, less the binaries. Repositories commit these
// files, so their names have no ending by which a linter or formatter would take them up.
//
//go:embed npm/bin/hushrun npm/bin/hushrun.cmd npm/bin/launch-sh npm/bin/launch-js npm/bin/bare
var Launcher embed.FS

// InstallPinned is the shell script that gets the binary which a repository pins.
//
//go:embed install-pinned
var InstallPinned string

// Bare is a shell script that stands in for hushrun: it runs a wrapped command
// after one line, lets hooks pass, and never answers that something would skip.
//
//go:embed npm/bin/bare
var Bare string

// Installers holds install.sh and install.ps1. Each sets the variable "stamped"
// to the empty string, where a release puts its address.
//
//go:embed install.sh install.ps1
var Installers embed.FS
