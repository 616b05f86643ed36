#!/bin/sh
# Usage: build.sh ARCH
# Builds dist/bergy-*manylinux*ARCH.whl, and the sources that must be given out with it.
set -eu
cd "$(dirname "$0")/../.."
. tools/wheel/toolchain.sh
arch=$1
build=build-wheel-$arch
sources=$wheel_cache/sources
libraries=$wheel_cache/libraries-$arch

# conda-forge's Python has one pyconfig.h, which serves both processors under the limited API.
install_python() {
    conda_create wheel/python python=3.11 pip
    "$wheel_cache/python/bin/python" -m pip install -q --root-user-action=ignore "$@"
}

once "" install_python auditwheel==6.8.2 build==1.6.1 patchelf==0.19.3.0 scikit-build-core==1.2.1
python=$wheel_cache/python/bin/python
tools/wheel/fetch.sh "$sources"
use_gcc "$arch"
tools/wheel/libraries.sh "$sources" "$libraries"

rm -rf "$build/unchecked" dist/bergy-*_"$arch".whl
_PYTHON_HOST_PLATFORM=linux-$arch CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)} \
    "$python" -m build --wheel --no-isolation --outdir "$build/unchecked" -Cbuild-dir="$build" \
    -Clogging.level=ERROR -Ccmake.define.BERGY_CARRY="$libraries" \
    -Ccmake.define.CMAKE_SYSTEM_NAME=Linux -Ccmake.define.CMAKE_SYSTEM_PROCESSOR="$arch" \
    -Ccmake.define.CMAKE_STRIP="${CC%gcc}strip"
PATH=$wheel_cache/python/bin:$PATH "$python" -m auditwheel repair --only-plat \
    --plat auto --wheel-dir dist "$build"/unchecked/*.whl

tar -cf dist/lgpl-sources.tar tools/wheel cmake/carried.cmake \
    -C "$sources/archives" geos gmp gnutls28 libmicrohttpd nettle
ls -l dist
