#!/usr/bin/env bash
# Installs what is missing, builds luge and runs the benchmark. See tools/bench.sh --help.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/scripts/common.sh"

"$root/tools/deps.sh" bench
build
exec python3 -B "$root/tests/bench/bench.py" --build-dir "$build_dir" "$@"
