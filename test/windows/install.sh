#!/bin/sh
# Installs what `make test-windows` needs, on Debian or Ubuntu.
set -eu
command -v wine >/dev/null && command -v x86_64-w64-mingw32-gcc >/dev/null && exit 0
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends wine wine64 gcc-mingw-w64-x86-64-win32
