# shellcheck shell=sh disable=SC2154
# Read by ./hushrun. Becomes hushrun's binary, so that Node.js doesn't start a
# second time and no process stands between hushrun and its signals.
hushrun_dir=${hushrun_self%/*}

hushrun_system=$(uname -sm)
case $hushrun_system in
*' x86_64') hushrun_arch=amd64 ;;
*' aarch64' | *' arm64') hushrun_arch=arm64 ;;
*) hushrun_arch=other ;;
esac
case $hushrun_system in
Linux*) hushrun_bin=linux-$hushrun_arch/hushrun ;;
Darwin*) hushrun_bin=darwin-$hushrun_arch/hushrun ;;
MINGW* | MSYS* | CYGWIN*) hushrun_bin=hushrun.exe ;;
*) hushrun_bin=other ;;
esac
if [ -x "$hushrun_dir/$hushrun_bin" ]; then
	# pnpm 10's shim stays on as the parent and passes no signal on, so on Linux
	# its death is made to end the check.
	if read -r hushrun_parent 2>/dev/null <"/proc/$PPID/comm" && [ "$hushrun_parent" = hushrun ] && setpriv --pdeathsig TERM true 2>/dev/null; then
		exec setpriv --pdeathsig TERM "$hushrun_dir/$hushrun_bin" "$@"
	fi
	exec "$hushrun_dir/$hushrun_bin" "$@"
fi

# A package that init wrote says where to get the binary.
if [ -f "$hushrun_dir/source.json" ] && command -v node >/dev/null; then
	exec node "$hushrun_dir/launch.cjs" "$@"
fi

# A package installed from hushrun's git repository holds the source instead.
case $hushrun_dir in */packaging/npm/bin)
	if command -v go >/dev/null && command -v node >/dev/null; then
		exec node "$hushrun_dir/launch.cjs" "$@"
	fi
	;;
esac

# A script on PATH may be this launcher or a shim for it, so only a binary counts.
hushrun_rest=$PATH:
while [ -n "$hushrun_rest" ]; do
	hushrun_bin=${hushrun_rest%%:*}/hushrun hushrun_rest=${hushrun_rest#*:}
	if [ -f "$hushrun_bin" ] && [ -x "$hushrun_bin" ] && [ "$(head -c 2 "$hushrun_bin")" != '#!' ]; then
		exec "$hushrun_bin" "$@"
	fi
done

# shellcheck source=/dev/null
. "$hushrun_dir/bare.sh"
