#!/usr/bin/env bash
# Installs what is missing, builds luge, and runs the unit and the integration tests.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/scripts/common.sh"

usage() {
	cat <<-END
		usage: tools/test.sh [--full] [--arch aarch64|arm] [PYTEST_ARGS...]

		--full adds every supported compiler and linker and the slow tests, and makes a missing
		tool a failure. --arch builds for another architecture, and tests that under qemu.
		Other arguments go to pytest, as in: tools/test.sh -k filter
	END
}

package_sets=(test)
arch=
pytest_arguments=()
while (($#)); do
	case $1 in
	--full) package_sets+=(matrix) && pytest_arguments+=("$1") ;;
	--arch=*) set -- --arch "${1#*=}" "${@:2}" && continue ;;
	--arch)
		[[ -f $root/cross/${2-}.ini ]] || { usage >&2 && exit 2; }
		arch=$2 && shift
		;;
	-h | --help) usage && exit ;;
	*) pytest_arguments+=("$1") ;;
	esac
	shift
done
[[ $arch != "$(uname -m | sed 's/^arm.*/arm/')" ]] || arch=

# The cross build goes beside the native one. That, and any other that is there, is brought up to
# date as a peer: the tests check that each reads the other's traces.
build_cross() {
	local native_dir=$build_dir peers=("$build_dir") file other
	for file in "$root"/cross/*.ini; do
		other=$(basename -- "$file" .ini)
		[[ $other == "$arch" || ! -f $native_dir-$other/build.ninja ]] ||
			peers+=("$native_dir-$other")
	done
	for build_dir in "${peers[@]}"; do
		build || return
		pytest_arguments+=("--peer-build-dir=$build_dir")
	done
	pytest_arguments+=("--arch=$arch")
	build_dir=$native_dir
	use_cross_build "$arch"
}

if ! "$root/tools/deps.sh" "${package_sets[@]}" ${arch:+"$arch"} ||
	{ [[ -n $arch ]] && ! build_cross; } || ! configure -Dtests=enabled || ! build; then
	echo "0 passed, 1 failed"
	exit 1
fi

# The packages of deps.sh are for the system's Python, which need not be the first on PATH.
python=/usr/bin/python3
[[ -x $python ]] || python=python3

results=$(mktemp -d)
trap 'rm -rf -- "$results"' EXIT
cd -- "$root"

# Some versions of Meson add the name of the test setup to that of the log.
unit_log=$build_dir/meson-logs/unit
rm -f -- "$unit_log"*
unit_status=0
meson test -C "$build_dir" --suite unit --logbase unit --no-rebuild --print-errorlogs ||
	unit_status=$?
unit_reports=("$unit_log"*.junit.xml)
# Meson names a failed case, but leaves the assertion's message and line in its log.
((unit_status == 0)) || grep -hE '^not ok |^# ' "$unit_log"*.txt | grep -Ev '^# (not )?ok ' || true

# Meson's integration and full suites, run directly so that pytest has the terminal and each of its
# tests is counted.
integration_status=0
"$python" -m pytest -n auto tests/integration --build-dir "$build_dir" \
	--junitxml "$results/integration.xml" "${pytest_arguments[@]}" || integration_status=$?

"$python" tools/count_tests.py \
	--suite "${unit_reports[0]}" "$unit_status" \
	--suite "$results/integration.xml" "$integration_status"
