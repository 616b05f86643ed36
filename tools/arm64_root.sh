#!/bin/sh
# Usage: arm64_root.sh FOLDER
# Unpacks the arm64 libraries that the build and the unit tests need, from this machine's apt sources.
set -eu
[ ! -e "$1/complete" ] || exit 0
libraries=$(awk '$1 == "build" && $2 ~ /-dev$/ { printf "%s,", $2 }' "$(dirname "$0")/packages.sh")
rm -rf "$1"
mkdir -p "$(dirname "$1")"
mmdebstrap --quiet --variant=extract --architectures=arm64 \
    --include="${libraries}libc6-dev,libcmocka-dev" \
    bookworm "$1" $(ls /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null)

# Links to absolute paths would lead out of the folder.
find "$1" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$1$(readlink "$link")" "$link"
done
touch "$1/complete"
