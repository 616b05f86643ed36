"""What is in the wheel, and what it asks of the system."""

import re
import zipfile

import pytest
from conftest import ARCH, CACHE, run

GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread)|ld-linux-[\w-]+)\.so\.\d")


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_it_is_small_and_for_glibc_2_28(wheel):
    assert wheel.stat().st_size < 10_000_000
    assert wheel.name.endswith(f"-cp311-abi3-manylinux_2_28_{ARCH}.whl")
    said = " ".join(run(CACHE / "wheel/python/bin/auditwheel", "show", wheel).split())
    minor = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', said)
    assert int(minor[1]) <= 28


def test_it_links_only_to_glibc_and_names_no_folder_of_the_builder(unpacked):
    programs = [*unpacked.glob("bergy/*.so"), *unpacked.glob("*.data/scripts/bergy")]
    assert len(programs) == 8
    for program in programs:
        entries = re.findall(r"\((NEEDED|RPATH|RUNPATH)\).*\[(.*)\]", run("readelf", "-d", program))
        for kind, value in entries:
            if kind == "NEEDED":
                assert value == "libbergy.so" or GLIBC.fullmatch(value), program
            else:
                assert value == "$ORIGIN", program


def test_the_library_exports_only_its_own_names(unpacked):
    symbols = run("readelf", "--dyn-syms", "--wide", unpacked / "bergy/libbergy.so")
    names = re.findall(r"(?:GLOBAL|WEAK) +\w+ +\d+ (\S+)", symbols)
    assert "bergy_version" in names
    assert [name for name in names if not name.startswith("bergy_")] == []


def test_each_library_that_was_built_has_its_licence(unpacked):
    [licences] = unpacked.glob("*.dist-info/licenses")
    notice = (licences / "README.txt").read_text()
    built = list((CACHE / f"wheel/libraries-{ARCH}/built").iterdir())
    assert built
    for stamp in built:
        assert f"    {stamp.name} {stamp.read_text().split()[0]}\n" in notice
        assert "copyright" in (licences / stamp.name / "debian-copyright").read_text().lower()
    for name in "LGPL-2.1", "LGPL-3", "GPL-3", "Apache-2.0":
        assert (licences / "common-licenses" / name).stat().st_size > 5000
