#!/usr/bin/env bash
# Installs what is missing and runs the linters: all of them, or those named.
# shellcheck disable=SC2317 # it cannot see that "lint_$linter" calls the functions
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

linters=(format tidy shell python)

# Usage: sources FOLDER... FIND_TESTS... Not git ls-files, so that an unpacked archive works too.
sources() {
	find "$@" -type f -print0 | sort -z
}

lint_format() {
	sources include src tools tests examples \( -name '*.[ch]' -o -name '*.cc' \) |
		xargs -0 clang-format-19 --dry-run --Werror
}

# Reads the files from standard input. The compile commands may be gcc's. The analyser gets a third
# of its usual steps for each function, which halves the whole run.
tidy() {
	xargs -0 -r -P "$(nproc)" -I '{}' \
		clang-tidy-19 --quiet --extra-arg=-fno-caret-diagnostics \
		--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=75000} \
		--extra-arg=-Wno-unknown-warning-option '{}' "$@"
}

# Lints, as its compile commands say, each file of this build that an earlier call has not.
tidy_build() {
	local file fresh=() commands=$build_dir/tidy/compile_commands.json
	configure -Dtests=enabled && quietly ninja -C "$build_dir" build.ninja || return
	mkdir -p "$build_dir/tidy"
	# Clang refuses this flag of gcc's for 32-bit ARM.
	sed 's/ -mgeneral-regs-only//' "$build_dir/compile_commands.json" >"$commands"
	for file in "${!unlinted[@]}"; do
		if grep -qF "/$file\"" "$commands"; then
			fresh+=("$file")
			unset 'unlinted[$file]'
		fi
	done
	((${#fresh[@]} == 0)) || printf '%s\0' "${fresh[@]}" | tidy -p "$build_dir/tidy"
}

lint_tidy() {
	local status=0 file native_dir=$build_dir
	local -A unlinted
	local standalone=(-D_GNU_SOURCE -Itests/programs -Iinclude -Isrc -Itools -I/usr/share/duktape)

	"$root/tools/deps.sh" aarch64 arm || return
	while IFS= read -r -d '' file; do
		unlinted[$file]=1
	done < <(sources src tools tests/unit -name '*.c')
	tidy_build || status=1
	for file in "$root"/cross/*.ini; do
		use_cross_build "$(basename -- "$file" .ini)" && tidy_build || status=1
		build_dir=$native_dir
	done
	for file in "${!unlinted[@]}"; do
		echo "$file is in no build" >&2
		status=1
	done
	# Meson does not build the rest, so there are no compile commands for it.
	sources examples tests -path tests/unit -prune -o -name '*.c' |
		tidy -- "${standalone[@]}" || status=1
	sources examples tests -name '*.cc' | tidy -- "${standalone[@]}" -std=c++20 || status=1
	return "$status"
}

lint_shell() {
	sources .ci tools tests examples \( -name '*.sh' -o -path .ci/run \) |
		xargs -0 shellcheck --external-sources
}

lint_python() {
	flake8 tools tests
}

(($#)) || set -- "${linters[@]}"
for linter; do
	if ! declare -F "lint_$linter" >/dev/null; then
		echo "usage: tools/scripts/lint.sh [LINTER...], of: ${linters[*]}" >&2
		exit 2
	fi
done

"$root/tools/deps.sh" lint
cd -- "$root"
status=0
for linter; do
	if "lint_$linter"; then
		echo "$linter: ok"
	else
		echo "$linter: FAILED"
		status=1
	fi
done
exit "$status"
