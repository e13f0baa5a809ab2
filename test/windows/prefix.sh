#!/bin/sh
# Makes $WINEPREFIX a Windows in which Go programs run.
set -eu
# The first program fills the prefix. wineboot would start a second service manager, and each would know half of the services.
WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' wine cmd /c exit
x86_64-w64-mingw32-gcc -shared -O1 -Wl,--image-base=0x190000000,--disable-dynamicbase \
	-o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$(dirname "$0")/testdata/shim.c" -ladvapi32
