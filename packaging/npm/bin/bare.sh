#!/bin/sh
echo "hushrun: running without skipping: hushrun isn't installed on this machine" >&2
case "$*" in hook*) exit ;; ready*--job*) echo skip=false >>"${GITHUB_OUTPUT:-/dev/null}" ;; esac
while [ $# -gt 1 ]; do case $1 in --) shift && exec "$@" ;; --dry-run*) break ;; esac; shift; done; exit 10
