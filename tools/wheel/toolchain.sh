# The compilers for other systems than this one. A script sources this from the project's root.
# They and the libraries that they build stay in $wheel_cache.
: "${BERGY_INTEROP_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/bergy}"
. tests/interop/installing.sh
wheel_cache=$cache/wheel
mkdir -p "$wheel_cache"

# use_gcc ARCH chooses conda-forge's GCC, which builds for glibc 2.28.
use_gcc() {
    platform=linux-$(echo "$1" | sed s/x86_/''/)
    conda "wheel/gcc-$1" "gcc_impl_$platform=14" "gxx_impl_$platform=14" "sysroot_$platform=2.28"
    HOST=$1-conda-linux-gnu
    tool=$wheel_cache/gcc-$1/bin/$HOST
    # As it comes, it makes each program look for libraries in the compiler's own folder.
    sed -i 's/%{!static:-rpath [^}]*}//' "$wheel_cache/gcc-$1/lib/gcc/$HOST"/*/specs
    export HOST CC="$tool-gcc" CXX="$tool-g++" AR="$tool-ar" RANLIB="$tool-ranlib" NM="$tool-nm"
}

# use_zig TRIPLE chooses Zig's Clang, which has the headers of musl and of macOS.
use_zig() {
    once "" install_zig 0.15.2
    HOST=$1
    tool=$wheel_cache/zig/$HOST
    export HOST CC="$tool-cc" CXX="$tool-c++" AR="$tool-ar" RANLIB="$tool-ranlib"
    export ZIG_GLOBAL_CACHE_DIR="$wheel_cache/zig/cache" ZIG_LOCAL_CACHE_DIR="$wheel_cache/zig/cache"
    # Nothing that it builds is shipped, so the quickest build will do.
    zig_script "$CC" cc "-target $HOST -O0 -g0 -fno-sanitize=undefined"
    zig_script "$CXX" c++ "-target $HOST -O0 -g0 -fno-sanitize=undefined"
    zig_script "$AR" ar
    zig_script "$RANLIB" ranlib
}

# link_headers FOLDER gives this Debian's headers of bergy's libraries, without those of the system.
link_headers() {
    awk '$1 == "build" && $2 ~ /-dev$/ { print $2 }' tools/packages.sh | xargs dpkg --listfiles |
        sed -n -E 's,^/usr/include/([^/]*-linux-gnu/|postgresql/|mariadb/)?(.*\.h)$,& \2,p' |
        while read -r header name; do
            link=$1/$name
            [ -d "${link%/*}" ] || mkdir -p "${link%/*}"
            [ -e "$link" ] || ln -sf "$header" "$link"
        done
}

install_zig() {
    "${PYTHON:-python3}" -m venv "$wheel_cache/zig-venv"
    "$wheel_cache/zig-venv/bin/pip" install -q --disable-pip-version-check \
        --no-compile --upgrade --target "$wheel_cache/zig" "ziglang==$1"
}

# zig_script FILE TOOL [LAST FLAGS], since build systems take a tool as one word.
zig_script() {
    printf '#!/bin/sh\nexec "%s" %s "$@" %s\n' "$wheel_cache/zig/ziglang/zig" "$2" "${3:-}" >"$1.$$"
    chmod +x "$1.$$"
    mv "$1.$$" "$1"
}
