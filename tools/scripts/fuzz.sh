#!/usr/bin/env bash
# Builds the fuzzers of tests/fuzz under ASan and UBSan, and runs each from fresh seeds.
set -euo pipefail
# shellcheck source=tools/scripts/common.sh
source "$(dirname -- "$(readlink -f -- "$0")")/common.sh"

fuzzers=(elf filter options trace xray)
seconds=${1:-60}
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
	cat >&2 <<-END
		usage: tools/scripts/fuzz.sh [SECONDS [FUZZER...]]

		Runs each fuzzer for SECONDS, by default 60. They are: ${fuzzers[*]}.
		FUZZ_SEED fixes the random seed. An input that fails is kept in $build_dir/fuzz;
		give it to tests/fuzz/NAME_fuzzer there to repeat the failure.
	END
	exit 2
fi
(($# < 2)) || fuzzers=("${@:2}")

"$root/tools/deps.sh" build example
configure
quietly ninja -C "$build_dir" src/libluge.so
agent=$build_dir/src/libluge.so

build_dir=$build_dir/fuzz
CC=clang-19 configure -Dfuzzers=true -Dtests=disabled -Db_sanitize=address,undefined \
	-Db_lundef=false -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT

# Usage: compile_program SOURCE OUTPUT [FLAGS...]
compile_program() {
	clang-19 -O2 -pthread -I"$root/tests/programs" -I"$root/include" -fxray-instrument \
		-fxray-instruction-threshold=1 -fno-xray-link-deps "$root/tests/programs/$1" -o "${@:2}"
}

compile_sample() {
	compile_program damage/busy.c "$@"
}

seed_elf() {
	compile_sample "$1/program" -Wl,-z,noseparate-code
	compile_sample "$1/library" -Wl,-z,noseparate-code -shared -fPIC -s
}

seed_filter() {
	printf '_ZN2ns5parseIiEEvPKc\nns::parse<*>(*),[a-m]?@*.so,map<int, int>::\\*' >"$1/list"
	printf '_RNvCs1_5crate4main\n# note\n[always]\nfun:crate::*\n[never]\nfun:x=arg1\n' >"$1/file"
}

seed_options() {
	local entry
	for entry in 'BUFFER=1.5 MiB' MAX_SIZE=4096 OUTPUT=out/%e.%p.%h.%t%%.luge DRAIN=thread \
		ONLY=2.5ms; do
		printf 'LUGE_%s' "$entry" >"$1/${entry%%=*}"
	done
	printf '%s\0' 'XRAY_OPTIONS=patch_premain=true:verbosity=1 xray_logfile_base="a %b"' \
		XRAY_BASIC_OPTIONS=func_duration_threshold_us=5,max_stack_depth=9,thread_buffer_size=8 \
		LUGE_LOG=warn >"$1/xray-basic"
	printf '%s\0' 'XRAY_OPTIONS=xray_mode=xray-fdr xray_fdr_log=1' \
		'XRAY_FDR_OPTIONS=buffer_size=4096 buffer_max=3' >"$1/xray-fdr"
}

seed_trace() {
	local record=(env LD_PRELOAD="$agent" LUGE_BUFFER=4K LUGE_OUTPUT="$1/") name mode

	compile_sample "$work/sample"
	quietly "${record[@]}" LUGE_SKIP=inner,unmatched "$work/sample"
	# Killed, it leaves slots in its rings. Those are not compressed, so they mutate best.
	("${record[@]}" LUGE_SKIP=inner "$work/sample" kill || (($? == 128 + 9))) 2>/dev/null
	("${record[@]}" LUGE_MODE=profile "$work/sample" kill || (($? == 128 + 9))) 2>/dev/null
	quietly "${record[@]}" LUGE_MODE=profile LUGE_MAX_PATHS=2 "$work/sample"
	quietly "${record[@]}" LUGE_MODE=count LUGE_OUTPUT="$1/%m.luge" "$work/sample"
	quietly /usr/bin/python3 -B "$root/tests/fuzz/add_clock_jumps.py" "$1"/sample.*.luge

	for name in steps muting; do
		compile_program "bounds/$name.c" "$work/$name"
	done
	# A ring that has grown, change logs, and one with a summary, which a snapshot copies.
	quietly "${record[@]}" LUGE_MODE=ring LUGE_BUFFER=64K "$work/steps" work 300
	for mode in ring profile; do
		quietly "${record[@]}" LUGE_MODE=$mode "$work/steps" toggle 40
	done
	quietly "${record[@]}" LUGE_MODE=ring "$work/muting" 5400

	# Enough chunks for an index.
	compile_program damage/long.c "$work/long"
	quietly "${record[@]}" "$work/long" 1 17000
}

seed_xray() {
	local compile=(clang-19 -O2 -pthread -I"$root/tests/programs" -fxray-instrument
		-fxray-instruction-threshold=1 "$root/tests/programs/xray_logs/scenes.c")
	local every_call=func_duration_threshold_us=0 base="xray_logfile_base='$1/'" scene

	clang-19 -c "$root/tests/bench/fdr.c" -o "$work/fdr.o"
	"${compile[@]}" -o "$work/basic"
	"${compile[@]}" "$work/fdr.o" -Wl,--wrap=main -o "$work/fdr"
	for scene in jump forks arguments; do
		quietly env XRAY_OPTIONS="$base patch_premain=true xray_mode=xray-basic" \
			XRAY_BASIC_OPTIONS=$every_call "$work/basic" "$scene"
	done
	for scene in threads jump arguments custom typed; do
		quietly env XRAY_OPTIONS="$base" \
			XRAY_FDR_OPTIONS="$every_call buffer_size=256 buffer_max=8" "$work/fdr" "$scene"
	done
	compile_sample "$1/map" -Wl,-z,noseparate-code
	echo "- { id: 2, function: 0x10, kind: tail-exit, function-name: 'f' }" >"$1/yaml"
}

passed=0 failed=0
for name in "${fuzzers[@]}"; do
	quietly ninja -C "$build_dir" "tests/fuzz/${name}_fuzzer"
	mkdir "$work/$name"
	"seed_$name" "$work/$name"
	if "$build_dir/tests/fuzz/${name}_fuzzer" -max_total_time="$seconds" \
		-seed="${FUZZ_SEED:-0}" -timeout=20 -malloc_limit_mb=256 \
		-artifact_prefix="$build_dir/$name-" "$work/$name" >"$work/log" 2>&1; then
		echo "$name: $(tail -n 1 "$work/log")"
		((++passed))
	else
		tail -n 60 "$work/log"
		((++failed))
	fi
done
echo "$passed passed, $failed failed"
((failed == 0))
