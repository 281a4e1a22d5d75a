name: Installers
on:
  workflow_dispatch:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y nsis xvfb libegl1 libxkbcommon0
      - run: pip install uv -c requirements.lock -e .
      - run: python packaging/build.py debian && python packaging/build.py windows
      - run: sudo apt-get install -y ./dist/*.deb
      - run: cd "$RUNNER_TEMP" && xvfb-run "$GITHUB_WORKSPACE/packaging/check.sh" /usr/bin/melgui
      - run: cp /usr/share/common-licenses/{LGPL-3,GPL-3} dist/
      - uses: actions/upload-artifact@v4
        with: { name: debian-and-windows, path: dist }

  windows:
    needs: linux
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: debian-and-windows, path: built }
      - run: Start-Process (Get-Item built\*.exe) /S -Wait
        shell: pwsh
      - run: cd "$RUNNER_TEMP" && "$GITHUB_WORKSPACE/packaging/check.sh" "$LOCALAPPDATA/Microsoft/WindowsApps/melgui.cmd"

  macos:
    needs: linux
    runs-on: macos-14
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with: { name: debian-and-windows, path: built }
      - run: pip install uv -c requirements.lock -e .
      - run: MACOSX_DEPLOYMENT_TARGET=14.0 python packaging/build.py macos --licences built
      - run: hdiutil attach dist/*.dmg -mountpoint "$RUNNER_TEMP/image"
      - run: cd "$RUNNER_TEMP" && "$GITHUB_WORKSPACE/packaging/check.sh" image/MelGUI.app/Contents/MacOS/melgui
      - uses: actions/upload-artifact@v4
        with: { name: macos, path: dist }
