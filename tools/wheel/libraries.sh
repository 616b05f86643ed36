#!/bin/bash
# Usage: libraries.sh SOURCES PREFIX [NAME...]
# Builds the sources of fetch.sh as static libraries in PREFIX, with only the parts that bergy uses.
# It reads CC, CXX, AR, RANLIB and JOBS; and HOST, the target's triple, if that is not this machine.
# A library is built again only if its version or its function below has changed.
set -euo pipefail
sources=$(realpath "$1")
mkdir -p "$2/built"
prefix=$(realpath "$2")
shift 2
# Each comes after those that it needs.
all='zlib libzstd libdeflate snappy lz4 brotli sqlite3 libyaml expat openssl curl postgresql-17
    bzip2 libzip gmp nettle gnutls28 libmicrohttpd geos'

: "${CC:=cc}" "${CXX:=c++}" "${AR:=ar}" "${RANLIB:=ranlib}" "${JOBS:=$(nproc)}" "${HOST:=}"
machine=$(uname -m)
[ -z "$HOST" ] || machine=${HOST%%-*}
CFLAGS="-O2 -fPIC -ffunction-sections -fdata-sections -fstack-protector-strong"
CFLAGS+=" -ffile-prefix-map=$prefix/work=."
export CC CXX AR RANLIB CFLAGS CXXFLAGS=$CFLAGS MAKEFLAGS=-j$JOBS
export CPPFLAGS=-I$prefix/include LDFLAGS=-L$prefix/lib PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
unset PKG_CONFIG_PATH

with_cmake() {
    cmake -B built -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$machine" \
        -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
        -DCMAKE_AR="$(command -v "$AR")" -DCMAKE_RANLIB="$(command -v "$RANLIB")" \
        -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -S "$@"
    cmake --build built -j "$JOBS"
    cmake --install built
}

configure() {
    ./configure ${HOST:+--host="$HOST"} --prefix="$prefix" --libdir="$prefix/lib" "$@"
}

# describe NAME LIBRARY writes the file for pkg-config that a library's own build leaves out.
describe() {
    mkdir -p "$prefix/lib/pkgconfig"
    printf 'Name: %s\nDescription:\nVersion:\nCflags: -I%s/include\nLibs: -L%s/lib -l%s\n' \
        "$1" "$prefix" "$prefix" "$2" >"$prefix/lib/pkgconfig/$1.pc"
}

# For `make musl`.
build_cmocka() {
    with_cmake . -DWITH_EXAMPLES=OFF
}

build_zlib() {
    CFLAGS+=" -O3" CHOST=$HOST ./configure --static --prefix="$prefix"
    make install
}

build_libzstd() {
    CFLAGS+=" -O3" make -C lib install-static install-includes install-pc PREFIX="$prefix" \
        LIBDIR="$prefix/lib" ZSTD_LEGACY_SUPPORT=0 ZSTD_LIB_DICTBUILDER=0
}

build_libdeflate() {
    with_cmake . -DLIBDEFLATE_BUILD_{SHARED_LIB,GZIP}=OFF -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG'
}

# With Debian's patch, the static library comes only beside the shared one.
build_snappy() {
    with_cmake . -DSNAPPY_BUILD_{TESTS,BENCHMARKS}=OFF -DBUILD_SHARED_LIBS=ON
    rm "$prefix"/lib/libsnappy.so*
    describe snappy snappy
}

build_lz4() {
    CFLAGS+=" -O3" make -C lib install PREFIX="$prefix" BUILD_SHARED=no
    # Debian's file asks for an xxHash that the static library has inside it.
    describe liblz4 lz4
}

build_brotli() {
    with_cmake . -DBROTLI_DISABLE_TESTS=ON -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG'
}

build_sqlite3() {
    # The tools that join its sources run on this machine.
    CC=cc CFLAGS= CPPFLAGS= LDFLAGS= ./configure --disable-tcl
    make sqlite3.c
    $CC $CFLAGS -c sqlite3.c -DSQLITE_THREADSAFE=1 -DSQLITE_OMIT_{LOAD_EXTENSION,JSON} \
        -DHAVE_{USLEEP,FDATASYNC,LOCALTIME_R,GMTIME_R}=1 -DSQLITE_MAX_VARIABLE_NUMBER=250000
    $AR rcs "$prefix/lib/libsqlite3.a" sqlite3.o
    cp sqlite3.h "$prefix/include"
    describe sqlite3 sqlite3
}

build_libyaml() {
    with_cmake .
    describe yaml-0.1 yaml
}

build_expat() {
    with_cmake expat -DEXPAT_BUILD_{TOOLS,EXAMPLES,TESTS,DOCS}=OFF -DEXPAT_SHARED_LIBS=OFF
}

# A system's openssl.cnf is written for its own OpenSSL, and may load modules, so it is not read.
build_openssl() {
    perl Configure "linux-$machine" --prefix="$prefix" --libdir=lib --openssldir=/etc/ssl \
        no-{shared,module,dso,engine,legacy,apps,tests,docs,autoload-config,atexit,async} \
        no-{dtls,quic,srp,srtp,psk,cms,cmp,ts,ct,ocsp,comp,http,ssl-trace,ui-console,ec2m} \
        no-{aria,bf,blake2,camellia,cast,idea,md4,mdc2,ocb,rc2,rc4,rmd160,seed,siphash,siv} \
        no-{sm2,sm3,sm4,whirlpool,argon2,slh-dsa,gost}
    make build_libs
    make install_dev
}

# It is given no certificates, so that src/io/http looks for the system's.
build_curl() {
    with_cmake . -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_CA_{BUNDLE,PATH}=none \
        -DBUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS}=OFF -DENABLE_CURL_MANUAL=OFF \
        -DCURL_{USE_LIBPSL,USE_LIBSSH2,BROTLI,ZSTD,ZLIB}=OFF -DUSE_{NGHTTP2,LIBIDN2}=OFF \
        -DCURL_DISABLE_{OPENSSL_AUTO_LOAD_CONFIG,ALTSVC,HSTS,COOKIES,DOH,WEBSOCKETS}=ON \
        -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG'
}

build_postgresql-17() {
    LIBS='-pthread -ldl' configure --with-ssl=openssl --without-{icu,readline,zlib} \
        --sysconfdir=/etc/postgresql-common
    make -C src/interfaces/libpq libpq.a
    make -C src/common libpgcommon_shlib.a
    make -C src/port libpgport_shlib.a
    cp src/interfaces/libpq/libpq.a src/{common,port}/*_shlib.a "$prefix/lib"
    cp -L src/interfaces/libpq/libpq-fe.h src/include/{postgres_ext,pg_config_ext}.h "$prefix/include"
    describe libpq pq
}

build_bzip2() {
    $CC $CFLAGS -c {blocksort,huffman,crctable,randtable,compress,decompress,bzlib}.c
    $AR rcs "$prefix/lib/libbz2.a" ./*.o
    cp bzlib.h "$prefix/include"
}

# As a static library it would hide the functions that bergy looks up.
build_libzip() {
    sed -i /CMAKE_C_VISIBILITY_PRESET/d lib/CMakeLists.txt
    with_cmake . -DBUILD_{TOOLS,REGRESS,OSSFUZZ,EXAMPLES,DOC}=OFF \
        -DENABLE_{GNUTLS,MBEDTLS,OPENSSL,LZMA,ZSTD}=OFF
}

# Debian takes the manual out of this one, and so its makefiles must be made again.
build_gmp() {
    autoreconf -fi
    CC_FOR_BUILD=cc configure --disable-shared --with-pic --enable-fat
    make install
}

build_nettle() {
    CC_FOR_BUILD=cc configure --disable-{shared,documentation,openssl} --enable-fat
    make install-static install-headers install-pkgconfig
}

build_gnutls28() {
    configure --disable-{shared,doc,tests,tools,cxx,nls,libdane,gost,maintainer-mode} \
        --disable-{srp,anon}-authentication --disable-{dtls-srtp,heartbeat}-support \
        --with-included-{libtasn1,unistring} --without-{p11-kit,idn,tpm,tpm2,zlib,brotli,zstd} \
        --disable-dependency-tracking
    make -C gl
    make -C lib install
}

build_libmicrohttpd() {
    LIBS='-lhogweed -lnettle -lgmp -pthread' configure --enable-https --with-gnutls="$prefix" \
        --disable-{shared,doc,examples,tools,curl,bauth,dauth,postprocessor,httpupgrade} \
        --disable-dependency-tracking
    make install
}

# Most of its time would go into reading the same headers for each file.
build_geos() {
    echo 'target_precompile_headers(geos PRIVATE <algorithm> <iostream> <map> <set> <sstream>
        <unordered_map> <geos/geom/GeometryFactory.h> <geos/util.h>)' >>CMakeLists.txt
    with_cmake . -DBUILD_{GEOSOP,DOCUMENTATION}=OFF -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG'
}

for name in ${*:-$all}; do
    version=$(sed -n '1s/.*(\(.*\)).*/\1/p' "$sources/$name/debian/changelog")
    stamp="$version $(declare -f "build_$name" | cksum)"
    [ "$(cat "$prefix/built/$name" 2>/dev/null)" != "$stamp" ] || continue
    echo "Building $name $version"
    rm -rf "$prefix/work"
    cp -a "$sources/$name" "$prefix/work"
    (
        trap '[ $? = 0 ] || tail -n 30 "$prefix/build.log" >&3' EXIT
        cd "$prefix/work"
        "build_$name"
    ) 3>&2 >"$prefix/build.log" 2>&1
    echo "$stamp" >"$prefix/built/$name"
done
rm -rf "$prefix/work" "$prefix/licenses"
cp -r "$sources/licenses" "$prefix"
cp -rup "$sources/headers/." "$prefix/include"
