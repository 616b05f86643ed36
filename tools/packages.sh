#!/bin/sh
# Usage: packages.sh [--check] GROUP...
# Installs the system packages that these groups lack. With --check, or on anything but Debian 12,
# it only names them, and fails.
set -eu

# Group, Debian's package, and a command that succeeds when it is there.
needs() {
    cat <<'END'
build build-essential  command -v "${CC:-cc}"
build cmake            command -v cmake
build ninja-build      command -v ninja
build pkgconf          command -v pkg-config
build libbrotli-dev    pkg-config libbrotlidec libbrotlienc
build libcurl4-openssl-dev pkg-config libcurl
build libdeflate-dev   pkg-config libdeflate
build libexpat1-dev    pkg-config expat
build libgeos-dev      pkg-config geos
build liblz4-dev       pkg-config liblz4
build libmariadb-dev   pkg-config libmariadb
build libmicrohttpd-dev pkg-config libmicrohttpd
build libpq-dev        pkg-config libpq
build libsnappy-dev    pkg-config snappy
build libsqlite3-dev   pkg-config sqlite3
build libssl-dev       pkg-config libcrypto
build libyaml-dev      pkg-config yaml-0.1
build libzip-dev       pkg-config libzip
build libzstd-dev      pkg-config libzstd
build unixodbc-dev     pkg-config odbc
build zlib1g-dev       pkg-config zlib
test  fish             command -v fish
test  g++              command -v c++
test  libcmocka-dev    pkg-config cmocka
test  mandoc           command -v mandoc
test  python3-dev      "${PYTHON:-python3}" -c 'import os, sysconfig as s; os.stat(s.get_path("include") + "/Python.h")'
test  python3-venv     "${PYTHON:-python3}" -c 'import ensurepip, venv'
test  tzdata           ls /usr/share/zoneinfo/Europe/Dublin
test  zsh              command -v zsh
deb   dpkg-dev         command -v dpkg-shlibdeps
deb   file             command -v file
fuzz  clang            command -v clang
fuzz  libclang-rt-dev  ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*
arm64 gcc-aarch64-linux-gnu command -v aarch64-linux-gnu-gcc
arm64 mmdebstrap       command -v mmdebstrap
arm64 qemu-user        command -v qemu-aarch64
wheel autoconf         command -v autoreconf
wheel automake         command -v automake
wheel bison            command -v bison
wheel dpkg-dev         command -v dpkg-source
wheel flex             command -v flex
wheel libtool          command -v libtoolize
wheel tcl              command -v tclsh
clean-root bubblewrap  command -v bwrap
clean-root openssl     command -v openssl
clean-root postgresql  ls /usr/lib/postgresql/*/bin/initdb
clean-root qemu-user   command -v qemu-aarch64
lint  clang-format     command -v clang-format
lint  clang-tidy       command -v run-clang-tidy
interop default-jdk-headless command -v java
interop git            command -v git
interop mariadb-client-core command -v my_print_defaults
interop mariadb-server-core [ -x /usr/sbin/mariadbd ]
interop npm            command -v npm
interop odbc-postgresql ls /usr/lib/*/odbc/psqlodbca.so
interop postgresql     ls /usr/lib/postgresql/*/bin/initdb
interop maven          command -v mvn
serving chromium       command -v chromium
serving chromium-driver command -v chromedriver
bench wrk              command -v wrk
test  time             [ -x /usr/bin/time ]
END
}

missing() {
    needs | while read -r group package probe; do
        case " $* " in
        *" $group "*) eval "$probe" </dev/null >/dev/null 2>&1 || printf ' %s' "$package" ;;
        esac
    done
}

is_debian_12() {
    [ -r /etc/os-release ] && (. /etc/os-release && [ "${ID:-} ${VERSION_ID:-}" = "debian 12" ])
}

give_up() {
    echo "Please install these packages (these are Debian's names):$packages" >&2
    exit 1
}

packages=$(missing "$@")
[ -n "$packages" ] || exit 0
if [ "$1" = --check ] || ! is_debian_12; then
    give_up
fi
sudo=
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || give_up
    sudo=sudo
fi
echo "Installing:$packages" >&2
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
packages=$(missing "$@")
[ -z "$packages" ] || give_up
