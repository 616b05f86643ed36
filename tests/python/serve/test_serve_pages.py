"""What the pages hold. tests/interop/servers/test_serve_browser.py looks at them in Chromium."""

from html.parser import HTMLParser
from urllib.parse import urlencode

import pyarrow as pa
from serving import VIEW_VERSION

MARKUP = "<b id='x'>\"&amp;</b>"


class Page(HTMLParser):
    def __init__(self, answer):
        super().__init__()
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
        self.attributes, self.texts = [], []
        self.feed(answer.text)

    def handle_starttag(self, tag, attrs):
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data)

    def count(self, text):
        return sum(text in each for each in self.texts)


def test_names_and_values_stay_text(server, catalog):
    catalog.create_namespace((MARKUP,))
    table = catalog.create_table((MARKUP, MARKUP), pa.schema([(MARKUP, pa.string())]))
    table.append(pa.table({MARKUP: [MARKUP]}))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, MARKUP).commit()
    sql = [{"type": "sql", "dialect": MARKUP, "sql": MARKUP}]
    server.create_view("db.v", **{"view-version": VIEW_VERSION | {"representations": sql}})
    names = urlencode({"in": MARKUP, "name": MARKUP})
    for path, least in [
        ("/", 2),
        (f"/?{urlencode({'q': MARKUP})}", 2),
        (f"/table?{names}", 5),
        (f"/report?{names}", 2),
        ("/view?in=db&name=v", 2),
        (f"/table?{names}x", 1),
    ]:
        page = Page(server("GET", path))
        assert ("id", "x") not in page.attributes, path
        assert page.count(MARKUP) >= least, path
        links = [value for name, value in page.attributes if name in ("href", "src", "action")]
        assert all(link.startswith(("./", "data:")) for link in links), path


def test_a_search_ignores_case_and_finds_only_what_matches(server):
    for name in "db.Übersicht", "db.other":
        server.create_table(name)
    page = Page(server("GET", f"/?{urlencode({'q': 'übers'})}"))
    assert (page.count("db.Übersicht"), page.count("other")) == (1, 0)
