#!/usr/bin/env bash
# Installs luge from a source tree to a temporary prefix, and traces the example with it there.
# Usage: .ci/check-install.sh SOURCE_DIR
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/../tools/scripts/common.sh"

fail() {
	echo "check-install.sh: $1" >&2
	exit 1
}

root=$(realpath -- "${1:?usage: .ci/check-install.sh SOURCE_DIR}")
scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT
build_dir=$scratch/build
prefix=$scratch/prefix

configure --prefix "$prefix" -Dtests=disabled
build
quietly meson install -C "$build_dir"
"$root/examples/build.sh" "$scratch/example"
# With the build gone, nothing can work by leaning on it.
rm -rf -- "$build_dir"
cd -- "$scratch"
PATH=$prefix/bin:$PATH

agent=$(luge agent-path)
[[ -f $agent && $(realpath -- "$agent") == "$prefix"/*/libluge.so ]] ||
	fail "luge agent-path printed '$agent', which is not the agent under $prefix"

for file in man/man1/luge.1 man/man7/libluge.7 bash-completion/completions/luge; do
	[[ -s $prefix/share/$file ]] || fail "$file was not installed"
done

# The header must be found through pkg-config, and need nothing linked.
read -ra cflags < <(PKG_CONFIG_PATH=${agent%/*}/pkgconfig pkg-config --cflags --libs luge)
cc "${cflags[@]}" "$root/tests/programs/triggers/api.c" -o api
./api >/dev/null

# gcc's flags must name the installed files, after a move too, and need no quoting.
if [[ $(uname -m) == x86_64 ]]; then
	cp -a -- "$prefix" "moved prefix"
	for command in luge "moved prefix/bin/luge"; do
		read -ra cflags < <(XDG_CACHE_HOME=$scratch/cache "$command" cflags gcc)
		gcc -O2 "${cflags[@]}" -I"$root/tests/programs" "$root/tests/programs/cases/plain.c" -o plain
		luge list plain | grep -w main >/dev/null || fail "the flags of $command gave no sleds"
	done
	[[ $(realpath -- "${cflags[0]#-B}") == "$scratch/moved prefix"/* ]] ||
		fail "the moved command printed ${cflags[*]}"
fi

luge record example/server
report=$(luge report)
for function in handle_request cache_lookup; do
	grep -qw "$function" <<<"$report" || fail "the report lacks $function: $report"
done
