"""Pages, and commits to a view by name, in every catalog. Only the C API has these calls."""

import ctypes as c
import json
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from bergy.view.metadata import SQLViewRepresentation, ViewVersion
from servers.kit.sites import SITES

NAMESPACE, TABLE, VIEW = range(3)


class Array(c.Structure):
    """A bergy_identifier, or bergy_properties."""

    _fields_ = (("items", c.POINTER(c.c_char_p)), ("count", c.c_size_t))


class CatalogOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint64),
        ("name", c.c_char_p),
        ("properties", Array),
        ("config_file", c.c_char_p),
        ("local_folder", c.c_char_p),
        ("ignore_configuration", c.c_uint64),
    )


class ListOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint64),
        ("kind", c.c_uint64),
        ("page_size", c.c_uint64),
        ("page_token", c.c_char_p),
    )


VISITOR = c.CFUNCTYPE(c.c_int, c.c_void_p, Array, c.c_int, c.c_void_p)


def array(*texts, width=1):
    return Array((c.c_char_p * len(texts))(*map(str.encode, texts)), len(texts) // width)


def library():
    return c.CDLL(Path(os.environ["BERGY_COMMAND"]).with_name("libbergy.so"))


def call(name, *arguments):
    error = c.create_string_buffer(1024)
    assert getattr(library(), name)(*arguments, error) == 0, error.raw[4:].split(b"\0")[0]


@contextmanager
def opened(name, settings):
    properties = array(*(text for pair in settings.items() for text in pair), width=2)
    options = CatalogOptions(c.sizeof(CatalogOptions), name.encode(), properties, None, None, 1)
    catalog = c.c_void_p()
    call("bergy_catalog_open", c.byref(options), c.byref(catalog))
    yield catalog
    library().bergy_catalog_release(catalog)


def pages(catalog, parent, kind, size):
    options, found = ListOptions(c.sizeof(ListOptions), kind, size), []

    @VISITOR
    def visit(_context, name, _kind, _error):
        found[-1].append(name.items[name.count - 1].decode())
        return 0

    while not found or options.page_token:
        found.append([])
        token = c.c_char_p()
        arguments = array(*parent), c.byref(options), visit, None, c.byref(token)
        call("bergy_catalog_list", catalog, *arguments)
        options.page_token = token.value
        library().bergy_free(token)
    return found


@pytest.mark.parametrize(
    "site",
    [name for name, site in SITES.items() if site.takes_lake_definitions and name != "memory"],
)
def test_pages(connect, ns, site):
    at = connect(site)
    for name in "cae":
        table = at.catalog.create_table((ns, name), "id long")
    source = {"metadata_location": table.metadata_location}
    for name in "db":
        at.catalog.lake.create((ns, name), kind="external", format_properties=source)
    at.catalog.create_namespace(f"{ns}b")
    with opened(ns, at.settings()) as catalog:
        assert pages(catalog, [ns], TABLE, 2) == [["a", "c"], ["e", "b"], ["d"]]
        namespaces = sorted(name for (name,) in at.catalog.list_namespaces())
        assert pages(catalog, [], NAMESPACE, 1) == [[name] for name in namespaces]


@pytest.mark.parametrize(
    "site", [name for name, site in SITES.items() if site.has_views and name != "memory"]
)
def test_a_commit_to_a_view_by_name(connect, ns, site):
    at = connect(site)
    first = ViewVersion(representations=[SQLViewRepresentation(sql="select 1", dialect="spark")])
    at.catalog.create_view((ns, "v"), "id long", first)
    column = {"id": 1, "name": "id", "type": "long", "required": False}
    version = {
        "version-id": 1,
        "timestamp-ms": 1,
        "schema-id": -1,
        "summary": {},
        "default-namespace": [ns],
        "representations": [{"type": "sql", "dialect": "spark", "sql": "select 2"}],
    }
    updates = [
        {"action": "add-schema", "schema": {"type": "struct", "fields": [column]}},
        {"action": "add-view-version", "view-version": version},
        {"action": "set-current-view-version", "view-version-id": -1},
    ]
    with opened(ns, at.settings()) as catalog:
        for _ in range(2):
            text = json.dumps(updates).encode()
            call("bergy_catalog_commit_view", catalog, array(ns, "v"), None, text, None)
        assert pages(catalog, [ns], VIEW, 1) == [["v"]]
    view = at.catalog.load_view((ns, "v"))
    assert view.sql_for("spark").sql == "select 2"
    assert (len(view.versions), len(view.schemas())) == (2, 1)
