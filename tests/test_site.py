"""The site: built once, and then read as files and in a browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from browsing import browser as browser

import bearing_vns as bv

# What sticks out of the page and is in no box that scrolls, and code that does not wrap.
TOO_WIDE = """() => {
    const edge = document.documentElement.clientWidth + 1;
    const boxed = e => e.tagName != "MAIN" &&
        (getComputedStyle(e).overflowX != "visible" || boxed(e.parentElement));
    const out = [...document.querySelectorAll("main *")].filter(
        e => e.getBoundingClientRect().right > edge && !boxed(e.parentElement));
    const code = [...document.querySelectorAll("div.sourceCode, pre.sourceCode")].filter(
        e => e.scrollWidth > e.clientWidth + 1);
    return [...out, ...code].map(e => e.outerHTML.slice(0, 100));
}"""


@pytest.fixture(scope="module")
def site(root):
    if not shutil.which("quarto"):
        pytest.skip("needs Quarto on PATH")
    command = [sys.executable, "-c", "from nbdev.quarto import nbdev_docs; nbdev_docs()"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return root / "_docs"


@pytest.fixture(scope="module")
def pages(site):
    return {p.relative_to(site).as_posix(): p.read_text("utf-8") for p in site.rglob("*.html")}


@pytest.fixture(scope="module")
def address(site):
    """The site on loopback, in a folder below the top, as GitHub Pages serves a project's."""
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()


def test_no_link_is_broken_and_nothing_is_loaded_from_outside(site, pages):
    broken = []
    for name, page in pages.items():
        for tag, link in re.findall(r'<(a|img|script|link)\b[^>]*?\b(?:href|src)="([^"]*)"', page):
            url = urlsplit(link)
            if url.netloc or url.scheme:
                assert tag == "a" or url.scheme == "data", (name, link)
                continue
            target = (site / name).parent / unquote(url.path) if url.path else site / name
            found = pages.get(Path(os.path.relpath(target, site)).as_posix(), "")
            anchor = f'id="{unquote(url.fragment)}"' if url.fragment else ""
            if not target.exists() or anchor not in found:
                broken.append((name, link))
    assert not broken


def test_the_navigation_lists_every_page_once(root, pages):
    assert len(pages) == len([*root.glob("nbs/*.ipynb"), *root.glob("nbs/internals/*.ipynb")])
    listed = re.findall(r'href="\./([^"]+)" class="sidebar-item-text', pages["index.html"])
    assert sorted(listed) == sorted(pages)


def test_formulas_are_rendered_and_signature_blocks_are_gone(pages):
    objective = pages["paper1_s3_2_1_objective.html"]
    assert "<mfrac>" in objective
    assert not [name for name, page in pages.items() if '<span class="math ' in page]  # raw TeX
    assert '<div id="cloud">' in objective and "<h3" not in objective


def test_no_link_shows_as_markdown(pages):
    assert not [name for name, page in pages.items() if re.search(r"</code>\]\(", page)]


def test_the_reference_has_every_public_name(site):
    entries = json.loads((site / "search.json").read_text("utf-8"))
    text = " ".join(e["text"] for e in entries if e["href"].startswith("reference.html"))
    assert not [name for name in bv.__all__ if name not in text]


def test_pages_fit_a_phone_and_ask_only_for_files_of_the_site(browser, address):
    page, failures = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda r: r.url.startswith(address) or failures.append(r.url))
    page.on("response", lambda r: r.status < 400 or failures.append(r.url))
    page.on("pageerror", lambda error: failures.append(error))
    papers = ("paper2_table3_features", "paper2_eq9_criterion")
    for name in ("index", "primer", "reference", "cli", "explorer", "your_files", *papers):
        page.goto(f"{address}{name}.html")
        assert not page.evaluate(TOO_WIDE), name
    assert not failures


def test_search_leads_to_a_page(browser, address):
    page = browser.new_page()
    page.goto(address)
    page.locator("#quarto-search button").click()
    page.locator(".aa-Input").fill("emperor penguins")
    page.locator(".search-result-link[href*='swarms.html']").first.click()
    page.wait_for_url(f"{address}paper2_swarms.html*")
