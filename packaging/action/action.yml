name: Set up hushrun
description: Puts hushrun on PATH. If it can't be had, wrapped commands still run, without skipping.
inputs:
  from:
    description: The address of a release, such as https://HOST/download on your server, or its folder in the checkout.
    default: ""
runs:
  using: composite
  steps:
    # Alpine has no bash, and on Windows Git's sh is on PATH.
    - shell: sh {0}
      env:
        HUSHRUN_FROM: ${{ inputs.from }}
      run: |
        dir=$RUNNER_TEMP/hushrun
        mkdir -p "$dir" && echo "$dir" >>"$GITHUB_PATH" || exit 0
        if ! command -v hushrun >/dev/null; then
          cp "$GITHUB_ACTION_PATH/../npm/bin/bare" "$dir/hushrun" && chmod +x "$dir/hushrun"
          echo '@sh "%~dp0hushrun" %*' >"$dir/hushrun.cmd"
        fi
        [ -z "$HUSHRUN_FROM" ] || sh "$GITHUB_ACTION_PATH/../install.sh" --from "$HUSHRUN_FROM" --to "$dir" || true
