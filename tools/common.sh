# shellcheck shell=bash
# Sourced by the scripts of this folder and by .ci/run. BUILD_DIR chooses where they build.

root=$(dirname -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")")
build_dir=$(realpath -m -- "${BUILD_DIR:-$root/build}")

# Runs a command, and shows its output only if it fails.
quietly() {
	local output status=0
	output=$("$@" 2>&1 </dev/null) || status=$?
	((status == 0)) || printf '%s\n' "$output" >&2
	return "$status"
}

# Usage: configure [MESON_OPTIONS...]
configure() {
	if [[ ! -f $build_dir/build.ninja ]]; then
		quietly meson setup "$@" "$build_dir" "$root"
	elif (($#)); then
		quietly meson configure "$@" "$build_dir"
	fi
}

# Usage: build [MESON_OPTIONS...]
build() {
	[[ -f $build_dir/build.ninja ]] || echo "Building luge in $build_dir" >&2
	configure "$@" && quietly ninja -C "$build_dir"
}
