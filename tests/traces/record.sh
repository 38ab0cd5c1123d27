#!/usr/bin/env bash
# Records the traces that are kept for a new format version, each with its report.
# Usage: tests/traces/record.sh BUILD_DIR VERSION
set -euo pipefail

if (($# != 2)); then
	echo "usage: tests/traces/record.sh BUILD_DIR VERSION" >&2
	exit 2
fi
# A trace names its host and its program's path, so both are replaced in new namespaces.
[[ $(hostname) == example ]] ||
	exec unshare --map-root-user --mount --uts bash -c 'hostname example && exec "$@"' - "$0" "$@"

here=$(dirname -- "$(readlink -f -- "$0")")
build_dir=$(readlink -f -- "$1")
kept=$here/$2
mkdir -- "$kept"
mount -t tmpfs none /srv
cd /srv
cp -- "$here/sample.c" "$build_dir/src/libluge.so" .
clang-19 -O2 -pthread -I"$here/../../include" -fxray-instrument -fxray-instruction-threshold=1 \
	-fno-xray-link-deps sample.c -L. -lluge -o sample

# Usage: keep NAME FILE
keep() {
	cp -- "$2" "$kept/$1.luge"
	chmod 644 "$kept/$1.luge"
	"$build_dir/tools/luge" report --format json "$2" >"$kept/$1.json"
}

# Usage: run OUTPUT exit|kill [SETTING...]
run() {
	env LD_LIBRARY_PATH=. LUGE_OUTPUT="$1" "${@:3}" ./sample "$2" || [[ $2 == kill ]]
}

# Usage: record NAME exit|kill [SETTING...]
record() {
	run "$1.luge" "${@:2}"
	keep "$1" "$1.luge"
}

# So small a buffer gives a short trace an index, and makes a ring wrap.
details=(LUGE_BUFFER=4K LUGE_ARGS=step/1 LUGE_STRINGS=request/1)
record trace exit "${details[@]}"
record indexed kill LUGE_BUFFER=4K
record ring exit LUGE_MODE=ring "${details[@]}" 'LUGE_SNAPSHOT_ON=request>1ms'
keep snapshot ring.snapshot-1.luge
record profile kill LUGE_MODE=profile LUGE_BUFFER=4K
record count exit LUGE_MODE=count
for clock in sampled monotonic; do
	for mode in trace ring profile; do
		record "$mode-$clock" exit LUGE_MODE=$mode LUGE_CLOCK=$clock LUGE_BUFFER=4K
	done
done
run 'sum-%m.luge' exit LUGE_MODE=count
run 'sum-%m.luge' exit LUGE_MODE=count
keep shared sum-*.luge
