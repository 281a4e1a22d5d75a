"""Builds one system's installer into dist/: python packaging/build.py windows|debian|macos"""

import os
import plistlib
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path

from bundle import PYTHON, ROOT, SYSTEMS, bundle, remove, run
from PySide6.QtGui import QGuiApplication, QIcon

from melgui import __version__

HERE, DIST, ICON = ROOT / "packaging", ROOT / "dist", ROOT / "resources" / "icon.svg"
LARGEST = 250_000_000


def draw_icon(path: Path, size: int) -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    _ = QGuiApplication.instance() or QGuiApplication([])
    if not QIcon(str(ICON)).pixmap(size, size).save(str(path)):
        sys.exit(f"{path} could not be drawn.")


def put(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def windows(work: Path, licences: Path) -> Path:
    bundle("windows", work / "runtime", licences)
    # Outside a conda environment, Python looks for these only beside itself.
    for library in (work / "runtime" / "Library" / "bin").glob("*.dll"):
        library.replace(work / "runtime" / library.name)
    remove([work / "runtime" / name for name in ("Library", "bin", "lib")])
    draw_icon(work / "runtime" / "melgui.ico", 256)
    installer = DIST / f"MelGUI-{__version__}-windows.exe"
    run(
        "makensis",
        "-V2",
        f"-DVERSION={__version__}",
        f"-DRUNTIME={work / 'runtime'}",
        f"-DOUTPUT={installer}",
        HERE / "windows.nsi",
    )
    return installer


def debian(work: Path, licences: Path) -> Path:
    bundle("debian", work / "opt" / "melgui", licences)
    put(work / "usr/bin/melgui", f'#!/bin/sh\nexec /opt/melgui/bin/python{PYTHON} -I -m melgui "$@"\n', 0o755)
    files = {
        "usr/share/applications/melgui.desktop": HERE / "melgui.desktop",
        "usr/share/mime/packages/melgui.xml": HERE / "melgui.xml",
        "usr/share/icons/hicolor/scalable/apps/melgui.svg": ICON,
        "usr/share/doc/melgui/copyright": ROOT / "LICENSE",
    }
    for place, source in files.items():
        put(work / place, source.read_text())
    put(work / "DEBIAN/control", (HERE / "debian.control").read_text().format(version=__version__))
    # Kernels that root compiled are kept beside the code, where dpkg does not know of them.
    put(work / "DEBIAN/prerm", "#!/bin/sh\nfind /opt/melgui -name '*.nb[ci]' -delete\n", 0o755)
    package = DIST / f"melgui_{__version__}_amd64.deb"
    run("dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", work, package)
    return package


def macos(work: Path, licences: Path) -> Path:
    contents = work / "MelGUI.app" / "Contents"
    bundle("macos", contents / "Resources" / "runtime", licences)
    python = f'"$(dirname "$0")/../Resources/runtime/bin/python{PYTHON}"'
    # Writing inside the app would break its signature.
    launcher = f'#!/bin/sh\nexec {python} -I -B -m melgui "$@"\n'
    put(contents / "MacOS" / "melgui", launcher, 0o755)
    draw_icon(contents / "Resources" / "melgui.icns", 512)
    study = {"CFBundleTypeName": "MelGUI study", "CFBundleTypeExtensions": ["melgui"], "CFBundleTypeRole": "Editor"}
    about = {"Name": "MelGUI", "Identifier": "org.melgui.MelGUI", "Executable": "melgui", "IconFile": "melgui.icns"}
    about |= {"PackageType": "APPL", "ShortVersionString": __version__, "Version": __version__}
    keys = {f"CFBundle{key}": value for key, value in about.items()}
    (contents / "Info.plist").write_bytes(
        plistlib.dumps(keys | {"CFBundleDocumentTypes": [study], "NSHighResolutionCapable": True})
    )
    run("codesign", "--force", "--deep", "--sign", "-", contents.parent)
    (work / "Applications").symlink_to("/Applications")
    image = DIST / f"MelGUI-{__version__}-macos.dmg"
    run("hdiutil", "create", "-ov", "-format", "ULMO", "-volname", "MelGUI", "-srcfolder", work, image)
    return image


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument(
        "--licences", type=Path, default=Path("/usr/share/common-licenses"), help="a folder with LGPL-3 and GPL-3"
    )
    options = parser.parse_args()
    if not sys.version.startswith(f"{PYTHON}."):
        sys.exit(f"Build with Python {PYTHON}, whose bytecode is shipped.")
    work = ROOT / "build" / options.system
    shutil.rmtree(work, ignore_errors=True)
    for folder in (work, DIST):
        folder.mkdir(parents=True, exist_ok=True)
    built = {"windows": windows, "debian": debian, "macos": macos}[options.system](work, options.licences)
    print(f"{built}: {built.stat().st_size / 1e6:.0f} MB")
    if built.stat().st_size > LARGEST:
        sys.exit(f"That is over {LARGEST / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
