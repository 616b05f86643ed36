#!/bin/sh
# Usage: macos.sh FOLDER
# Compiles the library, the command and the Python module for macOS on arm64, against that system's
# headers. A call that macOS lacks is an error. Other libraries' headers are this Debian's.
set -eu
cd "$(dirname "$0")/.."
. tools/wheel/toolchain.sh
use_zig aarch64-macos.11.0
link_headers "$1/include"
python=$("${PYTHON:-python3}" -c 'import sysconfig; print(sysconfig.get_path("include"))')
mkdir -p "$1/python-include"
cp -rL "$python/." "$1/python-include"
# Debian's own pyconfig.h only chooses among Linux's.
real=/usr/include/$(cc -print-multiarch)/${python#/usr/include/}/pyconfig.h
[ ! -f "$real" ] || cp "$real" "$1/python-include"

find src cli python/native tools -type d | sed "s|^|$1/|" | xargs mkdir -p
find src cli python/native tools -name '*.c' | xargs -I {} -P "${JOBS:-$(nproc)}" \
    "$CC" -c {} -o "$1/{}.o" -std=gnu11 -Werror -Wformat \
    -Iinclude -Isrc -Icli -isystem "$1/include" -isystem "$1/python-include" \
    -DPy_LIMITED_API=0x030B0000 '-DCOMMAND_FILE=""'
echo "Every source compiles for macOS."
