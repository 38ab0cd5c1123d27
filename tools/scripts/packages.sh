# shellcheck shell=bash
# Sourced by tools/deps.sh on a system other than Debian. There, a package is missing if what it
# provides cannot be found, however that would have been installed.

# Debian's name, what shows that it is there, and its names for dnf and for pacman. A dash means
# that none is known. A package that is not listed is a program of the same name everywhere.
package_table='
binutils            program:readelf                        binutils                 binutils
bolt-22             program:llvm-bolt-22                   llvm-bolt                -
clang-19            program:clang-19,program:clang         clang                    clang
clang-format-19     program:clang-format-19                clang19-tools-extra      -
clang-tidy-19       program:clang-tidy-19                  clang19-tools-extra      -
clickhouse-client   program:clickhouse-client              -                        -
clickhouse-server   program:clickhouse-server              -                        -
duktape-dev         header:duktape.h                       duktape-devel            duktape
flake8              program:flake8                         python3-flake8           flake8
g++                 program:g++                            gcc-c++                  gcc
gcc                 program:cc                             gcc                      gcc
golang-go           program:go                             golang                   go
libc++abi-22-dev    archive:libc++abi.a                    libcxxabi-static         libc++abi
libc6-dev           header:gnu/libc-version.h              glibc-devel              glibc
libclang-rt-14-dev  xray:clang-14                          -                        -
libclang-rt-19-dev  xray:clang-19,xray:clang               compiler-rt              compiler-rt
libclang-rt-22-dev  xray:clang-22                          -                        -
libcmocka-dev       module:cmocka                          libcmocka-devel          cmocka
libdw-dev           module:libdw                           elfutils-devel           libelf
libelf-dev          module:libelf                          elfutils-libelf-devel    libelf
libiberty-dev       archive:libiberty.a                    binutils-devel           binutils
liblz4-dev          module:liblz4                          lz4-devel                lz4
liblz4-dev          archive:liblz4.a                       lz4-static               -
libnanoflann-dev    header:nanoflann.hpp                   nanoflann-devel          -
libstb-dev          header:stb/stb_image.h                 stb-devel                stb
libunwind-dev       module:libunwind                       libunwind-devel          libunwind
libxxhash-dev       module:libxxhash                       xxhash-devel             xxhash
libyaml-dev         module:yaml-0.1                        libyaml-devel            libyaml
libzstd-dev         module:libzstd                         libzstd-devel            zstd
libzstd-dev         archive:libzstd.a                      libzstd-static           -
linux-perf          program:perf                           perf                     perf
lld-19              program:ld.lld-19,program:ld.lld       lld                      lld
llvm-14             program:llvm-xray-14                   -                        -
llvm-22             program:llvm-xray-22                   -                        -
man-db              program:man                            man-db                   man-db
ninja-build         program:ninja                          ninja-build              ninja
nlohmann-json3-dev  header:nlohmann/json.hpp               json-devel               nlohmann-json
nodejs              program:node                           nodejs                   nodejs
pkg-config          program:pkg-config                     pkgconf-pkg-config       pkgconf
procps              program:ps                             procps-ng                procps-ng
python3-pytest      python:pytest                          python3-pytest           python-pytest
python3-pytest-xdist python:xdist                          python3-pytest-xdist     python-pytest-xdist
rustc-web           never:                                 rust                     rust
shellcheck          program:shellcheck                     ShellCheck               shellcheck
zlib1g-dev          module:zlib                            zlib-devel               zlib
'

# Usage: is_present KIND:NAME[,KIND:NAME...] Succeeds if any is. It heeds what the build does.
is_present() {
	local probe name folder compiler
	read -ra compiler <<<"${CC:-cc} ${CPPFLAGS-} ${CFLAGS-} ${LDFLAGS-}"
	for probe in ${1//,/ }; do
		name=${probe#*:}
		case $probe in
		program:*) type -P "$name" ;;
		module:*) pkg-config --exists "$name" || compgen -G "/usr/lib*/pkgconfig/$name.pc" ;;
		header:*) [[ -e /usr/include/$name ]] || "${compiler[@]}" -E - <<<"#include <$name>" ;;
		archive:*)
			"${compiler[@]}" -r -nostdlib "-l:$name" -o /dev/null ||
				compgen -G "/usr/lib*/$name" || compgen -G "/usr/lib/llvm-*/lib/$name"
			;;
		xray:*) folder=$("$name" -print-runtime-dir) && compgen -G "$folder/libclang_rt.xray*" ;;
		python:*) /usr/bin/python3 -c "import $name" ;;
		*) false ;;
		esac &>/dev/null && return
	done
	return 1
}

# Usage: lacking apt|dnf|pacman PACKAGE... Prints a line for each part that is missing: that
# manager's name for it, or a dash and a description.
lacking() {
	local manager=$1 package rows probes
	local -A names
	shift
	for package; do
		rows=$(while read -r row; do
			[[ $row != "$package "* ]] || echo "$row"
		done <<<"$package_table")
		while read -r 'names[apt]' probes 'names[dnf]' 'names[pacman]'; do
			if is_present "$probes"; then
				continue
			elif [[ ${names[$manager]:--} != - ]]; then
				echo "${names[$manager]}"
			elif [[ $probes == archive:* ]]; then
				echo "- ${probes#*:} (in Debian's $package)"
			else
				echo "- Debian's $package"
			fi
		done <<<"${rows:-$package program:$package $package $package}"
	done | sort -u
}

# Usage: name_what_is_missing PACKAGE... It says nothing if nothing is.
name_what_is_missing() {
	local manager=unknown install line named=() unnamed=()
	if type -P dnf >/dev/null; then
		manager=dnf install='dnf install'
	elif type -P pacman >/dev/null; then
		manager=pacman install='pacman -S'
	fi
	while read -r line; do
		if [[ $line == -* ]]; then
			unnamed+=("${line#- }")
		else
			named+=("$line")
		fi
	done < <(lacking "$manager" "$@")
	((${#named[@]} == 0)) || echo "deps.sh: packages are missing. Run as root: $install ${named[*]}"
	((${#unnamed[@]} == 0)) || printf "deps.sh: install your system's equivalent of %s\n" "${unnamed[@]}"
	[[ $manager != dnf || ${#named[@]} == 0 ]] ||
		echo "deps.sh: on RHEL and its like, some are in EPEL or CRB; see docs/installing.md"
}
