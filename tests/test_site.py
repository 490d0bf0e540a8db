import re
import shutil
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest


@pytest.mark.skipif(not shutil.which("quarto"), reason="needs Quarto on PATH")
def test_the_site_builds_with_no_broken_link_or_outside_request(root):
    command = [sys.executable, "-c", "from nbdev.quarto import nbdev_docs; nbdev_docs()"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    site = root / "_docs"
    pages = {path.name: path.read_text("utf-8") for path in site.glob("*.html")}
    assert len(pages) == len(list((root / "nbs").glob("*.ipynb")))
    for name, page in pages.items():
        for tag, link in re.findall(r'<(a|img|script|link)\b[^>]*?\b(?:href|src)="([^"]*)"', page):
            url = urlsplit(link)
            if url.netloc or url.scheme:
                assert tag == "a" or url.scheme == "data", (name, link)
                continue
            target = site / unquote(url.path).lstrip("/") if url.path else site / name
            assert target.exists(), (name, link)
            if url.fragment:
                assert f'id="{url.fragment}"' in pages[target.name], (name, link)
