#!/bin/sh
# Usage: musl.sh FOLDER
# Builds the library, the command and the unit tests for musl, on this machine's processor.
set -eu
cd "$(dirname "$0")/../.."
. tools/wheel/toolchain.sh
libraries=$wheel_cache/libraries-musl

tools/wheel/fetch.sh "$wheel_cache/sources"
use_zig "$(uname -m)-linux-musl"
tools/wheel/libraries.sh "$wheel_cache/sources" "$libraries" cmocka zlib libzstd libdeflate snappy \
    lz4 brotli sqlite3 libyaml expat bzip2 libzip
# Installed, musl would make Spark's Snappy take this machine for Alpine. So it is only unpacked.
mkdir -p "$1"
[ -d "$1/musl" ] || (cd "$1" && apt-get download -qq musl && dpkg -x musl_*.deb musl)
loader=$(realpath "$1"/musl/lib/*/libc.so)
# GEOS and the libraries of the network are not loaded, so their headers are enough.
link_headers "$1/include"
# The test of loading a library takes zlib for its example.
"$CC" -shared -o "$1/libz.so.1" -Wl,--whole-archive "$libraries/lib/libz.a" -Wl,--no-whole-archive
# Zig's runtime lacks what __builtin_cpu_supports reads. GCC's has it, and needs no C library.
runtime=$(cc -print-libgcc-file-name)
cmake -S . -B "$1" -G Ninja --log-level=WARNING -DBERGY_TESTS=ON -DBERGY_CARRY="$libraries" \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG="-w -idirafter $PWD/$1/include" \
    -DCMAKE_C_STANDARD_LIBRARIES="$runtime" -DCMAKE_CXX_STANDARD_LIBRARIES="$runtime" \
    -DCMAKE_BUILD_RPATH="$PWD/$1" -DCMAKE_EXE_LINKER_FLAGS="-dynamic -Wl,--dynamic-linker=$loader" \
    -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON >/dev/null
cmake --build "$1" -j "${JOBS:-$(nproc)}"
