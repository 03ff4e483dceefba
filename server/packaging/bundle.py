"""Adds the program's libraries and their notices to a wheel, and makes the tarball of the same files.

Usage: bundle.py WHEEL CMAKE-BUILD-DIRECTORY OUTPUT-DIRECTORY

auditwheel alone would leave out GLib, which a bare system lacks, and would start the program through Python. So the
libraries are copied here, and auditwheel checks the result and finds the glibc that it needs.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = "libexec/rowgate"  # not lib/, which `pip install --target` drops
DOCS = "share/doc/rowgate"


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def package_of(file: Path) -> str:
    """Debian records some files under /lib and others under /usr/lib, which are one directory."""
    return run("dpkg-query", "--search", "*" + str(file.resolve()).removeprefix("/usr")).partition(":")[0]


def copy_libraries(prefix: Path) -> list[Path]:
    """Copies all that the program loads, but for glibc. Returns the originals."""
    program = prefix / "bin/rowgate"
    loaded = map(Path, re.findall(r" => (/\S+)", run("ldd", program)))
    libraries = [library for library in loaded if package_of(library) != "libc6"]
    (prefix / LIBRARIES).mkdir(parents=True)
    # Unlike a RUNPATH, an RPATH goes before LD_LIBRARY_PATH.
    for library in libraries:
        run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", shutil.copy(library, prefix / LIBRARIES))
    run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/../{LIBRARIES}", program)
    return libraries


def static_libraries(build: Path) -> list[Path]:
    return [Path(path) for path in re.findall(r":FILEPATH=(/.*\.a)$", (build / "CMakeCache.txt").read_text(), re.M)]


def notices(libraries: list[Path]) -> str:
    """Each library's copyright file, and the licences to which those only refer."""
    sections = {}
    for package in sorted(set(map(package_of, libraries))):
        source = run("dpkg-query", "--show", "--showformat", "${source:Package} ${source:Version}", package)
        title = f"{package}, from Debian's source package {source}"
        sections[title] = Path("/usr/share/doc", package, "copyright").read_text()
    mentioned = "".join(sections.values())
    for licence in sorted(Path("/usr/share/common-licenses").iterdir()):
        if str(licence) in mentioned:
            sections[str(licence)] = licence.read_text()
    return "".join(f"======== {title} ========\n\n{text}\n" for title, text in sections.items())


def main(plain_wheel: Path, build: Path, output: Path, scratch: Path) -> None:
    run("wheel", "unpack", "--dest", scratch, plain_wheel)
    [tree] = scratch.iterdir()
    prefix = tree / f"{tree.name}.data/data"
    libraries = copy_libraries(prefix) + static_libraries(build)
    (prefix / DOCS / "THIRD-PARTY-NOTICES").write_text(notices(libraries))
    run("wheel", "pack", "--dest-dir", scratch, tree)
    run("auditwheel", "repair", "--wheel-dir", scratch / "audited", scratch / plain_wheel.name)

    [wheel] = (scratch / "audited").iterdir()
    [(major, minor, machine), *_] = re.findall(r"manylinux_(\d+)_(\d+)_(\w+)", wheel.name)
    shutil.move(wheel, output)
    tarball = output / f"{tree.name}-linux-{machine}-glibc{major}.{minor}.tar.gz"
    prefix.rename(scratch / "audited" / tree.name)
    run("tar", "-czf", tarball, "--owner=0", "--group=0", "--mode=a+rX,go-w", "-C", scratch / "audited", tree.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), Path(directory))
