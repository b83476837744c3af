# Puts hushrun on PATH from the release at $HUSHRUN_FROM. If it can't be had,
# wrapped commands still run, without skipping. Include this file, and in a job:
#
#   before_script:
#     - !reference [.hushrun, before_script]
#
# Written by: go test ./internal/release -update
.hushrun:
  before_script:
    - |
      hushrun_dir=$(mktemp -d) && export PATH="$hushrun_dir:$PATH" && (cd "$hushrun_dir" || exit
      command -v hushrun >/dev/null || { cat >hushrun && chmod +x hushrun; } <<'EOF'
      #!/bin/sh
      echo "hushrun: running without skipping: hushrun isn't installed on this machine" >&2
      case "$*" in hook*) exit ;; ready*--job*) echo skip=false >>"${GITHUB_OUTPUT:-/dev/null}" ;; esac
      while [ $# -gt 1 ]; do case $1 in --) shift && exec "$@" ;; --dry-run*) break ;; esac; shift; done; exit 10
      EOF
      from="${HUSHRUN_FROM:-}"
      [ -n "$from" ] || exit 0
      { curl -fsSLm60 -o got "$from/install.sh" || timeout 60 wget -qO got "$from/install.sh"; } 2>/dev/null &&
        sh got --from "$from" --to . || echo "hushrun: couldn't be installed from $from" >&2
      ) || true
