#!/usr/bin/env bash
# Builds the examples as OUTDIR/server, with its libcache.so, and OUTDIR/waits. CLANG chooses the
# compiler.
set -euo pipefail

out=${1:?usage: examples/build.sh OUTDIR}
here=$(dirname -- "$(readlink -f -- "$0")")
clang=${CLANG:-$(command -v clang-19 || echo clang)}

# The first flag leaves room for luge at each function's entry and exits. Without the second, clang
# skips the functions that have no loop and fewer than 200 instructions.
xray=(-fxray-instrument -fxray-instruction-threshold=1)
# An inlined call is no longer a call. Real programs can do without -fno-inline; this one is so
# small that little would be left to see.
flags=(-O2 -g -fno-inline -Wall -Wextra -D_GNU_SOURCE "${xray[@]}")

mkdir -p -- "$out"
"$clang" "${flags[@]}" -fPIC -c "$here/cache.c" -o "$out/cache.o"
"$clang" "${flags[@]}" -c "$here/server.c" -o "$out/server.o"
"$clang" "${flags[@]}" -c "$here/waits.c" -o "$out/waits.o"

# Linking takes no XRay flag and no library of luge's.
"$clang" -shared "$out/cache.o" -o "$out/libcache.so"
"$clang" -pthread "$out/server.o" -L"$out" -lcache -Wl,-rpath,"\$ORIGIN" -o "$out/server"
"$clang" -pthread "$out/waits.o" -o "$out/waits"
