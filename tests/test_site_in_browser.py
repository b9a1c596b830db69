"""The manual's site, opened from its folder."""

import sys

import pytest

import hpga
import swsim
from browser import browser_tab
from commands import finished
from manual import ROOT

SEARCH = """new Promise((resolve) => {
    const box = document.querySelector(".md-search__input");
    setInterval(() => {
        box.focus();
        box.value = "reply word";
        box.dispatchEvent(new KeyboardEvent("keyup"));
        const links = [...document.querySelectorAll(".md-search-result__link")];
        if (links.length) resolve(links.map((link) => link.href));
    }, 100);
})"""


@pytest.mark.slow
def test_it_has_every_public_name_and_searches_without_a_network(tmp_path):
    site = tmp_path / "site"
    finished([sys.executable, "-m", "mkdocs", "build", "--site-dir", str(site)], cwd=ROOT)
    for package in (swsim, hpga):
        page = (site / "reference" / f"{package.__name__}.html").read_text(encoding="utf-8")
        assert [x for x in package.__all__ if f"{package.__name__}.{x}" not in page] == []
    with browser_tab(tmp_path / "profile") as tab:
        tab.open(site / "index.html")
        assert any("glossary.html" in link for link in tab.evaluate(SEARCH))
        assert [url for url in tab.requests if not url.startswith("file:")] == []
