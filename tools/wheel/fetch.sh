#!/bin/sh
# Usage: fetch.sh FOLDER
# Downloads the sources of the libraries that the wheel carries, and unpacks each into FOLDER/NAME.
# They are Debian 13's with its security patches, from the mirrors that this machine's apt uses.
# FOLDER/licenses gets their licences, and FOLDER/archives the packages as they came.
# What is there already stays, so delete the folder to take newer patches.
set -eu
packages='brotli bzip2 curl expat geos gmp gnutls28 libdeflate libmicrohttpd libyaml libzip libzstd
    lz4 nettle openssl postgresql-17 snappy sqlite3 zlib'
tools=$(cd "$(dirname "$0")" && pwd)
rm -rf "$1/apt"
mkdir -p "$1/apt/lists/partial" "$1/archives"
cd "$1"
folder=$PWD

own_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$folder/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$folder/apt/lists" -o Dir::Cache="$folder/apt" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

update() {
    apt-get indextargets --format '$(LABEL) $(REPO_URI)' 'Origin: Debian' | sort -u |
        sed -n 's|^Debian \(.*\)|\1 trixie|p; s|^Debian-Security \(.*\)|\1 trixie-security|p' |
        sed 's|.*|deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & main|' \
            >apt/sources.list
    if [ ! -s apt/sources.list ]; then
        echo "This needs Debian's apt, after 'apt-get update'." >&2
        exit 1
    fi
    own_apt update
}

unpack() {
    rm -rf "archives/$1" unpacking
    mkdir "archives/$1"
    (cd "archives/$1" && own_apt source --only-source --download-only "$1")
    dpkg-source -q --no-copy --no-check -x "archives/$1"/*.dsc unpacking >/dev/null
    mv unpacking "$1"
}

# MariaDB's client and ODBC are not carried, so this machine's own release serves for their headers.
take_headers() (
    rm -rf unpacking
    mkdir unpacking
    cd unpacking
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download libmariadb-dev unixodbc-dev
    for file in *.deb; do
        dpkg-deb --extract "$file" .
    done
    mkdir headers
    cp -r usr/include/mariadb/. headers
    find usr/include \( -name 'sql*.h' -o -name 'unixodbc*.h' \) -exec cp {} headers \;
    mv headers ..
    rm -r "$PWD"
)

# Debian's file lists every notice in a package, and names the licences whose texts are common.
gather_licences() {
    rm -rf licenses
    mkdir -p licenses/common-licenses
    cp -L /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/*GPL-[23]* \
        licenses/common-licenses
    cp "$tools/notice.txt" licenses/README.txt
    for package in $packages; do
        mkdir "licenses/$package"
        cp "$package/debian/copyright" "licenses/$package/debian-copyright"
        find -L "$package" -maxdepth 1 -type f \( -name 'LICENSE*' -o -name 'COPY[IR]*' \) \
            -exec cp -L {} "licenses/$package" \;
        dpkg-parsechangelog -l "$package/debian/changelog" -S Version |
            sed "s/^/    $package /" >>licenses/README.txt
    done
}

for package in $packages cmocka; do
    if [ ! -d "$package" ]; then
        [ -f apt/sources.list ] || update
        unpack "$package"
    fi
done
rm -rf apt
[ -d headers ] || take_headers
gather_licences
