"""The built docs as a reader meets them: in Chromium, from file://, with no network."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from popstat.studies.verbs import EXPERIMENTS

expect = pytest.importorskip("playwright.sync_api").expect
pytest.importorskip("material")

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", folder], cwd=ROOT, check=True)
    return folder


def test_the_search_is_in_sight_and_finds_a_name_without_any_other_host(site, visit):
    """One page serves for all the names, since it takes seconds to build its index."""
    page, requests = visit(site / "index.html"), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((site / "tutorial.html").as_uri())
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    box = page.get_by_role("textbox", name="Search")
    expect(box).to_be_in_viewport()
    for name in "popstat.study", "popstat.compare", "popstat.Regressor":
        box.clear()
        box.press_sequentially(name)
        found = page.locator(".md-search-result__item").first.get_by_role("heading", name=name, exact=True)
        expect(found).to_be_visible(timeout=60_000)
    found.click()
    expect(page.locator(":target")).to_contain_text(name)
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []


@pytest.mark.parametrize("package", ["popstat", "evolve"])
def test_no_default_is_shown_as_the_name_of_a_constant(site, visit, package):
    signatures = "".join(
        visit(site / f"reference/{package}.html").locator(".doc-signature").all_inner_texts()
    )
    assert signatures
    assert re.findall(r"=(?:\w+\()?_?[A-Z][A-Z_]+\b", signatures) == []
    assert package == "evolve" or f"experiments={EXPERIMENTS}," in signatures


@pytest.mark.parametrize("name", ["index", "tutorial", "how-to/extending"])
def test_no_code_scrolls_sideways_on_a_laptop(site, visit, name):
    page = visit(site / f"{name}.html")
    page.set_viewport_size({"width": 1300, "height": 800})
    blocks = page.locator("article pre > code")
    assert max(blocks.evaluate_all("blocks => blocks.map(code => code.scrollWidth - code.clientWidth)")) <= 1
