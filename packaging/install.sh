#!/bin/sh
# Installs hushrun from a release, after checking it against the release's checksums.
#
#   sh install.sh [--from ADDRESS|FOLDER] [--to FOLDER] [--server]
#
# Nothing runs before the last line, so a download cut short does nothing.
set -eu

stamped=''

fail() {
	printf 'hushrun: not installed: %s\n' "$1" >&2
	exit "${2:-1}"
}

has() { command -v "$1" >/dev/null 2>&1; }

# fetch copies one of the release's files into the work folder.
fetch() {
	case $from in
	http://* | https://*)
		if has curl; then
			curl -fsSL --proto-redir =https --connect-timeout 15 --max-time 300 -o "$work/$1" "$from/$1"
		elif has wget; then
			# Some builds of BusyBox crash on wget -T.
			timeout 300 wget -q -O "$work/$1" "$from/$1"
		else
			fail "downloading needs curl or wget"
		fi
		;;
	*) cp -- "$from/$1" "$work/$1" ;;
	esac || fail "couldn't get $from/$1"
}

sha256() {
	if has sha256sum; then
		sha256sum
	elif has shasum; then
		shasum -a 256
	elif has openssl; then
		openssl dgst -sha256 -r
	else
		fail "checking the download needs sha256sum, shasum or openssl"
	fi
}

read_options() {
	from=$stamped to=${HOME:-}/.local/bin program=hushrun
	case $0 in *install.sh) [ ! -f "$(dirname -- "$0")/checksums.txt" ] || from=$(dirname -- "$0") ;; esac
	while [ $# -gt 0 ]; do
		case $1/$# in
		--from/1 | --to/1) fail "$1 needs a value" 2 ;;
		--from/*) from=${2%/} && shift ;;
		--to/*) to=$2 && shift ;;
		--server/*) program=hushrun-server ;;
		*) fail "$1 isn't an option. Use: sh install.sh [--from ADDRESS|FOLDER] [--to FOLDER] [--server]" 2 ;;
		esac
		shift
	done
	case $from in
	'') fail "this release has no address of its own. Name one with --from" 2 ;;
	http://*@*) fail "http is for localhost alone. Use https" 2 ;;
	http://localhost | http://localhost[:/]* | http://127.0.0.1 | http://127.0.0.1[:/]* | 'http://[::1]'*) ;;
	http://*) fail "http is for localhost alone. Use https" 2 ;;
	esac
}

read_platform() {
	suffix=''
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	MINGW* | MSYS* | CYGWIN*) os=windows suffix=.exe ;;
	*) os=$(uname -s) ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) arch=$(uname -m) ;;
	esac
	# Under Rosetta and Windows' emulation, uname -m names the shell's architecture.
	case $(uname -sv) in Darwin*ARM64* | MINGW*ARM64*) arch=arm64 ;; esac
}

# fetch_archive OS ARCH gets and checks the program's archive. It is false if the release has none.
fetch_archive() {
	entry=$(tr -d '\r' <"$work/checksums.txt" | grep -E "^[0-9a-f]{64}  ${program}_[0-9A-Za-z.-]+_$1_$2\.tar\.gz\$" | tail -n 1)
	[ -n "$entry" ] || return 1
	archive=${entry##* }
	fetch "$archive"
	sum=$(sha256 <"$work/$archive")
	[ "${sum%% *}" = "${entry%% *}" ] || fail "$from/$archive doesn't match its checksum"
}

main() {
	read_options "$@"
	read_platform
	mkdir -p -- "$to" || fail "couldn't make $to"
	to=$(CDPATH='' cd -- "$to" && pwd)
	# Beside the target, so that the last step is a rename, and /tmp may be noexec.
	work=$(mktemp -d "$to/.hushrun.XXXXXX") || fail "couldn't write in $to"
	trap 'rm -rf "$work"' EXIT
	trap 'exit 1' HUP INT TERM

	fetch checksums.txt
	# Most CI jobs run on Linux, and hushrun init needs the same version for them.
	if [ "$program" = hushrun ] && [ "$os/$arch" != linux/amd64 ] && [ -z "${CI:-}" ] && fetch_archive linux amd64; then
		mv -f "$work/$archive" "$to/" || fail "couldn't write in $to"
	fi
	fetch_archive "$os" "$arch" || fail "$from/checksums.txt lists no $program for $os/$arch"

	(cd "$work" && tar -xzof "$archive") || fail "couldn't unpack $archive"
	"$work/$program$suffix" --help >/dev/null || fail "the program in $archive doesn't run here"
	# In Git Bash, a script without the suffix would hide the program.
	[ -z "$suffix" ] || rm -f "$to/$program"
	mv -f "$work/$program$suffix" "$to/" || fail "couldn't replace $to/$program$suffix"
	printf 'hushrun: installed %s in %s\n' "${archive%.tar.gz}" "$to" >&2
	case :$PATH:${GITHUB_PATH:+$to:} in *":$to:"*) ;; *) printf 'hushrun: add %s to PATH\n' "$to" >&2 ;; esac
}

{ main "$@"; }
