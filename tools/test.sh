#!/usr/bin/env bash
# Installs what is missing, builds luge, and runs the unit and the integration tests.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

package_set="test"
for argument; do
	case $argument in
	--full) package_set=matrix ;;
	-h | --help)
		cat <<-END
			usage: tools/test.sh [--full] [PYTEST_ARGS...]

			--full adds every supported compiler and linker and the slow tests, and makes a missing
			tool a failure. Other arguments go to pytest, as in: tools/test.sh -k filter
		END
		exit 0
		;;
	esac
done

if ! "$root/tools/deps.sh" "$package_set" || ! configure -Dtests=enabled || ! build; then
	echo "0 passed, 1 failed"
	exit 1
fi

# The packages of deps.sh are for the system's Python, which need not be the first on PATH.
python=/usr/bin/python3
[[ -x $python ]] || python=python3

results=$(mktemp -d)
trap 'rm -rf -- "$results"' EXIT
cd -- "$root"

unit_log=$build_dir/meson-logs/testlog
rm -f -- "$unit_log.junit.xml"
unit_status=0
meson test -C "$build_dir" --no-rebuild --print-errorlogs || unit_status=$?
# Meson names a failed case, but leaves the assertion's message and line in its log.
((unit_status == 0)) || grep -E '^not ok |^# ' "$unit_log.txt" | grep -Ev '^# (not )?ok ' || true

integration_status=0
"$python" -m pytest -n 2 tests/integration --build-dir "$build_dir" \
	--junitxml "$results/integration.xml" "$@" || integration_status=$?

"$python" tools/count_tests.py \
	--suite "$unit_log.junit.xml" "$unit_status" \
	--suite "$results/integration.xml" "$integration_status"
