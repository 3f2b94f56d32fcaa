"""The reports as a reader meets them: in Chromium, from file://."""

import re
from urllib.parse import unquote

import pytest

import popstat

expect = pytest.importorskip("playwright.sync_api").expect

EDGE = "r.0.0 and r.0.1"
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}

# The least height of any text in pixels. A figure's is that of its SVG's smallest font, as it is scaled.
SMALLEST_TEXT = """() => {
  const texts = [...document.body.querySelectorAll("*")].filter((node) =>
    node.checkVisibility() && [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim()));
  const figures = [...document.querySelectorAll(".panels image")].flatMap((image) => {
    const fonts = atob(image.getAttribute("href").split(",")[1]).matchAll(/font[^;"]*?([\\d.]+)px/g);
    return [...fonts].map((font) => font[1] * image.getScreenCTM().a);
  });
  return Math.min(...texts.map((node) => parseFloat(getComputedStyle(node).fontSize)), ...figures);
}"""
OVERLAPS = """() => [...document.querySelectorAll("main, figure, form, dl, nav, details")].flatMap((parent) => {
  const shown = [...parent.children].filter((node) => node.checkVisibility());
  const boxes = shown.map((node) => node.getBoundingClientRect());
  const shared = (a, b, start, end) => Math.min(a[end], b[end]) - Math.max(a[start], b[start]) > 1;
  const overlap = (a, b) => shared(a, b, "left", "right") && shared(a, b, "top", "bottom");
  return boxes.filter((a, k) => boxes.slice(0, k).some((b) => overlap(a, b)));
}).length"""
# Added to the explorer's script: all its combinations, of which the page shows only five.
COUNT = """window.count = (ends) => {
  const rows = rowsOf(scene.view, ends.map((end) => scene.view.columns.indexOf(end)), scene.sample);
  return combinations(rows).map((row) => [...row.states, row.count, row.expected]);
};"""
MIDDLE = """(path) => {
  const { x, y } = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
  return [x, y];
}"""


def report_of(result):
    return result.folder.path / "report.html"


def middle_of_edge(page):
    page.locator("#network").scroll_into_view_if_needed()
    return page.locator(f"[data-id='edge {EDGE}']").evaluate(MIDDLE)


def test_a_click_on_an_edge_shows_its_relation_symbols_and_an_example(planted, visit, hostile):
    page = visit(report_of(planted))
    page.mouse.click(*middle_of_edge(page))
    detail = page.locator("#detail")
    expect(detail).to_contain_text(f"{EDGE}Relation: sibling. Strength: 1.58 bits.")
    pairs = [row.split("\t")[:2] for row in detail.locator("tr").all_inner_texts()[1:]]
    assert sorted(pairs) == [[hostile, hostile], ["table", "table"], ["x", "x"]]
    assert detail.locator("mark").all_inner_texts() == pairs[0]
    assert page.title() == "Given populations · popstat"


def test_a_tap_near_an_edge_or_on_a_position_selects_it(planted, visit):
    page = visit(report_of(planted), **PHONE)
    x, y = middle_of_edge(page)
    page.touchscreen.tap(x, y + 12)
    expect(page.locator("#detail h3")).to_have_text(EDGE)
    page.locator("[data-id='position r.0.1']").tap()
    expect(page.locator("#detail")).to_contain_text("From the root, take argument 1, then 2. It has 1 edge.")
    page.locator("#detail button").tap()
    expect(page.locator("#detail h3")).to_have_text(EDGE)


def test_the_keyboard_reaches_edges_positions_and_generations(planted, visit):
    page = visit(report_of(planted))
    page.locator("[name=frame]").press("Tab")
    for key, heading in [("ArrowRight", EDGE), ("ArrowRight", "r"), ("ArrowLeft", EDGE)]:
        page.keyboard.press(key)
        expect(page.locator("#detail h3")).to_have_text(heading)
    page.locator("[name=frame]").press("Home")
    expect(page.locator("output")).to_have_text("generation 0: 0 edges")


def test_a_block_shows_its_verdict_and_an_example(rewarded, visit):
    page, best = visit(report_of(rewarded), **PHONE), rewarded.blocks.iloc[0]
    page.select_option("[name=chosen]", f"block {best.block}")
    expect(page.locator("#detail")).to_contain_text(
        f"{best.block}Verdict: {best.verdict}, by prediction, since"
    )
    expect(page.locator("#detail")).to_contain_text(f"Example: {best.example}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_after_back_the_controls_and_the_picture_agree(planted, visit):
    page = visit(report_of(planted))
    page.select_option("[name=run]", "run 1")
    page.select_option("[name=view]", "local")
    expect(page.locator("#network text").first).to_have_text("node")
    page.locator("a[href='figures/verdicts.svg']").click()
    page.go_back()
    expect(page.locator("[name=view]")).to_have_value("local")
    expect(page.locator("#network text").first).to_have_text("node")
    page.go_back()
    expect(page.locator("[name=view]")).to_have_value("labels")
    expect(page.locator("[name=run]")).to_have_value("run 1")
    expect(page.locator("#network path")).to_have_count(1)


@pytest.mark.parametrize(
    ("view", "source", "target"),
    [("raw", "r.0.0", "r.0.1"), ("labels", "r.0", "r.1"), ("local", "uncle", "node")],
)
def test_the_explorer_counts_as_explain_does(planted, visit, tmp_path, monkeypatch, view, source, target):
    monkeypatch.setattr("popstat.report.packing.MOST_PROGRAMS", 1000)
    html = planted.explorer(view).html.replace("\n</script>", f"\n{COUNT}</script>")
    (tmp_path / "page.html").write_text(html, encoding="utf-8")
    page = visit(tmp_path / "page.html")
    expect(page.locator("output")).to_contain_text("generation 5")
    found = sorted(page.evaluate("(ends) => count(ends)", [source, target]))
    table = planted.explain(source, target, view=view).table.query("count > 0")
    rows = sorted(table[["source", "target", "count", "expected"]].values.tolist())
    assert found == [[*row[:3], pytest.approx(row[3])] for row in rows]


def test_a_notebooks_explorer_is_live_if_trusted_and_otherwise_a_still_picture(planted, visit, tmp_path):
    cell = planted.slider(runs=[1])._repr_html_()
    (tmp_path / "trusted.html").write_text(cell, encoding="utf-8-sig")
    page = visit(tmp_path / "trusted.html")
    frame = page.frame_locator("iframe")
    frame.locator("#network").press("ArrowRight")
    expect(frame.locator("#detail h3")).to_have_text(EDGE)
    expect(page.locator("img")).to_be_hidden()
    (tmp_path / "untrusted.html").write_text(re.sub("<iframe.*</iframe>", "", cell, flags=re.DOTALL))
    expect(visit(tmp_path / "untrusted.html").locator("img")).to_be_visible()
    expect(visit(report_of(planted), java_script_enabled=False).locator("#still img")).to_be_visible()


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    out = tmp_path_factory.mktemp("compared")
    return popstat.compare(
        "pagie", algorithms="gp,ofgp", runs=2, evaluations=300, population=50, jobs=1, out=out
    )


@pytest.mark.parametrize("result", ["planted", "rewarded", "compared"])
def test_a_report_fits_a_phone_and_a_desk_and_its_links_lead_to_files(result, visit, request):
    page = visit(report_of(request.getfixturevalue(result)))
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    for width, scheme in [(390, "dark"), (1280, "light")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(SMALLEST_TEXT) >= 11
        assert page.evaluate(OVERLAPS) == 0
    for figure in page.locator("figure").all():
        kinds = set(figure.locator("figcaption a").all_text_contents())
        assert kinds in ({"PDF", "SVG", "PNG", "CSV"}, {"CSV", "LaTeX"})
    folder = request.getfixturevalue(result).folder.path
    for link in page.locator("a").evaluate_all("(links) => links.map((link) => link.getAttribute('href'))"):
        assert page.locator(link).count() if link[0] == "#" else (folder / unquote(link)).is_file()
