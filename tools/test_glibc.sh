#!/usr/bin/env bash
# Builds luge for an older glibc with the gcc of its time, and runs the hard cases on that glibc. It
# then runs some on the system's, where the same agent must find what the older one lacks.
# Usage: tools/test_glibc.sh [2.28|2.34]
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/scripts/common.sh"

version=${1:-2.28}
if [[ $version != 2.28 && $version != 2.34 ]] || (($# > 1)); then
	echo "usage: tools/test_glibc.sh [2.28|2.34]" >&2
	exit 2
fi
"$root/tools/deps.sh" "glibc-$version"
prefix=$cache/glibc-$version
gcc=$prefix/bin/x86_64-conda-linux-gnu-gcc
if [[ ! -x $gcc ]]; then
	echo "test_glibc.sh: $gcc is missing; it takes x86-64 and micromamba" >&2
	exit 1
fi

# conda-forge has no libiberty, so the system's is borrowed, without the headers around it.
build_dir=$build_dir-glibc-$version
borrowed=$build_dir/borrowed
mkdir -p "$borrowed"
ln -sf "$(gcc -print-file-name=libiberty.a)" /usr/include/libiberty "$borrowed"

CC="$gcc -specs=$root/cross/sysroot.specs -B$borrowed -isystem $borrowed" \
	CFLAGS=-Werror=implicit-function-declaration LDFLAGS=-L$prefix/lib \
	configure -Dpkg_config_path="$prefix/lib/pkgconfig" -Dtests=disabled -Ddebug=false
build

cd -- "$root/tests/integration"
# These owe nothing to the version of the C library.
left_out='memory_does_not_grow or documented_room or reused_descriptor'
pytest=(/usr/bin/python3 -m pytest -q -n auto --build-dir="$build_dir")
"${pytest[@]}" --old-glibc="$prefix" \
	test_{old_glibc,attach,cases,loading,processes,threads,coroutines,backtraces,libcalls}.py \
	-k "(with_defaults or not test_cases) and not ($left_out)"
"${pytest[@]}" test_{cases,backtraces}.py \
	-k 'with_defaults or gdb_walks or (scenario and system) or library_was'
