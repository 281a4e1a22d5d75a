#!/usr/bin/env bash
# Installs the Windows installer, the argument, into the WINEPREFIX and checks it. Needs a display, wine and MinGW's binutils.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml="
wineboot --init
wine "$1" /S
cd "$WINEPREFIX/drive_c"

# Wine 8 lacks this library, which Rust's standard library calls.
printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >forward.def
x86_64-w64-mingw32-as -o empty.o </dev/null
x86_64-w64-mingw32-ld -shared -e 0 -o windows/system32/bcryptprimitives.dll empty.o forward.def

chmod -R a-w users/*/AppData/Local/Programs/MelGUI
trap 'wineserver -k; chmod -R u+w "$WINEPREFIX"/drive_c/users/*/AppData/Local/Programs/MelGUI' EXIT
# Windows has this folder on the PATH, and wine does not.
WINEPATH=$(winepath -w users/*/AppData/Local/Microsoft/WindowsApps)
export WINEPATH
mkdir -p work && cd work
# Python under wine needs pipes for its standard streams.
true | "$here/check.sh" wine cmd /c melgui 2>&1 | cat
