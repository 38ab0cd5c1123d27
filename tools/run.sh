#!/usr/bin/env bash
# Installs what is missing, builds luge, records a program and prints its report.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/scripts/common.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then
	cat <<-END
		usage: tools/run.sh [PROGRAM [ARGS...]]

		Records PROGRAM, by default the example, and prints its report.
		Build PROGRAM with the flags that luge cflags clang, gcc or rustc prints.
		The trace goes to $build_dir/luge.data; the one before it is kept as luge.data.old.
	END
	exit 0
fi

if (($#)); then
	"$root/tools/deps.sh" build
	build
else
	"$root/tools/deps.sh" build example
	build
	"$root/examples/build.sh" "$build_dir/example"
	set -- "$build_dir/example/server"
fi

luge=$build_dir/tools/luge
trace=$build_dir/luge.data
started=$(mktemp)
trap 'rm -f -- "$started"' EXIT

# With a trap, Ctrl-C ends the program but not this script, so the report still comes.
trap : INT
status=0
"$luge" record -o "$trace" -- "$@" || status=$?
trap - INT

# A program that failed still has a report. One that never started must not get an older one's.
if [[ -z $(find "$trace" -name '*.luge' ! -empty -newer "$started" 2>/dev/null) ]]; then
	exit $((status ? status : 1))
fi
"$luge" report "$trace"
exit "$status"
