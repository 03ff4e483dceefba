"""The ways to `pip install` rowgate."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from docs.examples import examples_of, follow
from harness.packages import Project, built
from harness.server import ROOT
from integration.install.launch import serving


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def clone(tmp_path):
    """A repository whose one commit is this checkout as it is now."""
    clone = tmp_path / "clone"
    list_files = "git ls-files --cached --others --exclude-standard"
    for name in subprocess.check_output(list_files, shell=True, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test"
    subprocess.run(commit, shell=True, cwd=clone, check=True)
    return clone


def test_the_wheel_is_all_that_a_project_needs(project, clone):
    project.pip("install", shutil.copy(built(".whl"), clone), "happybase")
    shutil.rmtree(clone)
    project.pass_test()

    link = project.directory / "link"
    link.symlink_to(project.bin / "rowgate")
    with serving("--temporary", "--port", 0, binary=link, cwd="/") as server:
        maps = Path(f"/proc/{server.pid}/maps").read_text()
    assert f"{project.directory}/venv/libexec/rowgate/libglib-2.0" in maps
    assert str(ROOT) not in maps


@pytest.mark.timeout(1800)
def test_a_git_url_builds_the_program(project, clone):
    project.pip("install", f"git+file://{clone}", "happybase")
    shutil.rmtree(clone)
    project.pass_test()


@pytest.mark.timeout(1800)
def test_the_readme_works_in_a_fresh_clone(clone):
    installation, *examples = examples_of("README.md")
    subprocess.run(["bash", "-ec", installation.code], cwd=clone, check=True)
    follow(examples, clone, clone / ".venv/bin/rowgate", clone / ".venv/bin/python")


def test_a_build_names_all_missing_system_packages(project, clone):
    database = clone.with_name("dpkg")
    database.mkdir()
    installed = Path("/var/lib/dpkg/status").read_text().split("\n\n")
    kept = [entry for entry in installed if not entry.startswith(("Package: g++\n", "Package: libcsv-dev\n"))]
    (database / "status").write_text("\n\n".join(kept))
    result = project.run("pip", "install", clone, DPKG_ADMINDIR=database)
    assert result.returncode != 0
    assert "sudo apt-get install g++ libcsv-dev\n" in result.stdout


def test_the_wheel_and_the_plugin_alone_come_and_go_in_any_order(project, clone):
    wheel, plugin = built(".whl"), clone / "clients/python"
    project.pip("install", wheel, plugin, "happybase")
    project.pass_test()
    project.pip("uninstall", "--yes", "pytest-rowgate")
    project.pass_test()
    project.pip("install", plugin)
    project.pip("uninstall", "--yes", "rowgate")
    project.pass_test(ROWGATE=ROOT / "build/package/cmake/rowgate")


def test_the_wheel_has_notices_and_declares_no_licence():
    wheel = zipfile.ZipFile(built(".whl"))

    def text_of(ending):
        [name] = [name for name in wheel.namelist() if name.endswith(ending)]
        return wheel.read(name).decode()

    assert "License" not in text_of("/METADATA")
    assert "py3-none-manylinux_2_" in text_of("/WHEEL")
    for title in "libglib2.0-0", "libssl3", "libleveldb-dev", "libmruby-dev", "/usr/share/common-licenses/Apache-2.0":
        assert f"======== {title}" in text_of("/THIRD-PARTY-NOTICES")
