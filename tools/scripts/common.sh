# shellcheck shell=bash
# Sourced by the scripts of tools/ and .ci/. BUILD_DIR chooses where they build.

root=$(readlink -f -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/../..")
build_dir=$(realpath -m -- "${BUILD_DIR:-$root/build}")
# shellcheck disable=SC2034 # for the scripts that use what comes from conda-forge
cache=${XDG_CACHE_HOME:-$HOME/.cache}/luge

# Runs a command, and shows its output only if it fails.
quietly() {
	local output status=0
	output=$("$@" 2>&1 </dev/null) || status=$?
	((status == 0)) || printf '%s\n' "$output" >&2
	return "$status"
}

# Usage: configure [MESON_OPTIONS...]
# shellcheck disable=SC2120 # other files pass the options
configure() {
	if [[ ! -f $build_dir/build.ninja ]]; then
		echo "Setting up the build in $build_dir" >&2
		quietly meson setup "$@" "$build_dir" "$root"
	elif (($#)); then
		quietly meson configure "$@" "$build_dir"
	fi
}

# Usage: use_cross_build ARCH. Moves build_dir to that architecture's build, beside the native one.
use_cross_build() {
	build_dir=$build_dir-$1
	[[ -f $build_dir/build.ninja ]] || configure --cross-file "$root/cross/$1.ini"
}

# Run `configure` first to set options.
build() {
	configure && quietly ninja -C "$build_dir"
}
