"""The server's pages, in Chromium."""

import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pyarrow as pa
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait
from servers.kit.process import HOST, until
from servers.kit.served import embedded, serving

from bergy.catalog import load_catalog

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
FLAGS = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
FLAGS += ["disable-background-networking", "disable-component-update"]
PAGES = ["/", "/table?in=sales&name=orders", "/report?in=sales&name=orders"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = [*FLAGS, f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    # It looks up no name, so it reaches only the addresses that the tests give it.
    flags.append(f"host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}")
    for flag in flags + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with serving(folder, embedded(folder), "--maintain", "--maintain-every", "200ms") as served:
        served.catalog.create_namespace("sales")
        rows = pa.table(
            {"id": [1], "note": [MARKUP], **{f"a_long_name_{n}": ["x" * 70] for n in range(9)}}
        )
        served.catalog.create_table(("sales", MARKUP), rows.schema)
        table = load_catalog("lake", uri=served.uri).create_table("sales.orders", rows.schema)
        for _ in range(12):
            table.append(rows)
        until(lambda: any(event["operation"] == "maintain" for event in served.events()), "upkeep")
        yield served


def text_of(browser, id):
    return WebDriverWait(browser, 30).until(lambda _: browser.find_element(By.ID, id)).text


def follow(browser, action):
    before = browser.current_url
    action()
    WebDriverWait(browser, 30).until(lambda _: browser.current_url != before)


def test_a_visitor_searches_and_follows_the_links(browser, server):
    browser.get(server.uri)
    assert MARKUP in text_of(browser, "names")
    follow(browser, lambda: browser.find_element(By.NAME, "q").send_keys("ORD\n"))
    assert text_of(browser, "names").split() == ["sales.orders", "table"]
    follow(browser, browser.find_element(By.LINK_TEXT, "sales.orders").click)
    for section, words in {
        "rows": MARKUP,
        "schema": "string",
        "refs": "main",
        "history": "replace",
        "maintenance": "compact",
    }.items():
        assert words in text_of(browser, section)
    assert browser.find_elements(By.TAG_NAME, "img") == []
    follow(browser, browser.find_element(By.LINK_TEXT, "Health report").click)
    assert "files" in browser.find_element(By.TAG_NAME, "body").text


@pytest.mark.parametrize("path", PAGES)
def test_a_page_fits_a_phone_in_light_and_dark_and_loads_nothing(browser, server, path):
    def value(script):
        return browser.execute_script(f"return {script}")

    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    for scheme in "light", "dark":
        feature = {"name": "prefers-color-scheme", "value": scheme}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
        browser.get(server.uri + path)

        assert value("document.documentElement.scrollWidth") <= phone["width"]
        assert value("performance.getEntriesByType('resource').length") == 0
        ink, paper = (
            int(value(f"getComputedStyle(document.body).{part}.match(/\\d+/)[0]"))
            for part in ("color", "backgroundColor")
        )
        assert (ink - paper if scheme == "dark" else paper - ink) > 150
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_another_sites_page_cannot_change_the_catalog(browser, server, tmp_path):
    """A form's kind of request is sent without asking the server first."""
    (tmp_path / "index.html").write_text("<title>other</title>")
    script = """const [url, done] = arguments;
        const body = '{"namespace":["evil"]}';
        fetch(url, {method: 'POST', mode: 'no-cors', body}).finally(done)"""
    with ThreadingHTTPServer(
        (HOST, 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as other:
        Thread(target=other.serve_forever).start()
        try:
            browser.get(f"http://{HOST}:{other.server_port}")
            browser.execute_async_script(script, f"{server.uri}/v1/namespaces")
        finally:
            other.shutdown()
    assert "another site" in server.events()[-1]["message"]
    assert not server.catalog.namespace_exists("evil")
