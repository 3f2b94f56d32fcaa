"""The reports as a reader meets them: in Chromium, from file://."""

import re
from urllib.parse import unquote

import pandas as pd
import pytest

import popstat
from evolve.programs.parsing import parse
from popstat.report.markup import render
from popstat.report.mathml import mathml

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
# The elements that are out of sight, or that reach beyond the page, even inside a box that could scroll.
CUT = """() => [...document.querySelectorAll("td:not(:empty), figure, .panels svg, math, pre, #network, .key span")]
.filter((node) => !node.checkVisibility() || node.getBoundingClientRect().right > innerWidth + 1
  || (node.matches("pre, math") && node.scrollWidth > node.clientWidth + 1)
).map((node) => node.outerHTML.slice(0, 80))"""
A4 = {"width": 680, "height": 1010}  # in pixels, within the margins
MIDDLE = """(path) => {
  const { x, y } = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
  return [x, y];
}"""


def report_of(result):
    return result.folder.path / "report.html"


def explorer_page(study, folder):
    (folder / "page.html").write_text(study.explorer().html, encoding="utf-8")
    return folder / "page.html"


def middle_of_edge(page):
    page.locator("#network").scroll_into_view_if_needed()
    return page.locator(f"[data-id='edge {EDGE}']").evaluate(MIDDLE)


def test_a_click_on_an_edge_shows_its_relation_symbols_and_an_example(planted, visit, hostile):
    page = visit(report_of(planted))
    page.mouse.click(*middle_of_edge(page))
    detail = page.locator("#detail")
    expect(detail).to_contain_text(f"{EDGE}Relation: sibling.")
    expect(detail).to_contain_text("This edge adds 1.58 bits")
    pairs = [row.split("\t")[:2] for row in detail.locator("tr").all_inner_texts()[1:]]
    assert sorted(pairs) == [[hostile, hostile], ["table", "table"], ["x", "x"]]
    assert detail.locator("mark").all_inner_texts() == pairs[0]
    assert page.title() == "An analysis of your runs · popstat"


def test_a_tap_near_an_edge_or_on_a_position_selects_it(planted, visit):
    page = visit(report_of(planted), **PHONE)
    x, y = middle_of_edge(page)
    page.touchscreen.tap(x, y + 12)
    expect(page.locator("#detail h3")).to_have_text(EDGE)
    page.locator("[data-id='position r.0.1']").tap()
    route = "From the root, go to the first argument, then to the second argument."
    expect(page.locator("#detail")).to_contain_text(f"{route} It has 1 edge.")
    page.locator("#detail button").tap()
    expect(page.locator("#detail h3")).to_have_text(EDGE)


def test_the_keyboard_reaches_edges_positions_and_generations(planted, visit):
    page = visit(report_of(planted))
    page.locator("#explorer select:visible").last.press("Tab")
    for key, heading in [("ArrowRight", EDGE), ("ArrowRight", "r"), ("ArrowLeft", EDGE)]:
        page.keyboard.press(key)
        expect(page.locator("#detail h3")).to_have_text(heading)
    page.locator("[name=frame]").press("Home")
    expect(page.locator("output")).to_have_text("generation 0: 0 edges")


def test_a_block_has_a_list_of_its_own_and_is_marked_where_it_stands(rewarded, visit):
    page, best = visit(report_of(rewarded), **PHONE), rewarded.blocks.iloc[0]
    page.get_by_label("Building block").select_option(label=f"{best.block}, which helps")
    expect(page.locator("#detail h3")).to_have_text(best.block)
    expect(page.locator("#detail")).to_contain_text(best.verdict)
    expect(page.locator("#network .copies")).to_have_count(2)  # at r.0 and r.1, above the leaves
    assert sorted(page.locator("#detail mark").all_inner_texts()) == sorted(best.block[1:-1].split())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_explorer_finds_the_programs_with_a_block_as_follow_does(rewarded, visit):
    page = visit(report_of(rewarded))
    assert any("_" in block for block in rewarded.blocks.block)
    for block in rewarded.blocks.block:
        count = round(120 * rewarded.follow(block).query("run == 0").share.iloc[-1])
        page.select_option("[name=block]", f"block {block}")
        expect(page.locator("#detail")).to_contain_text(f"{block}It is in {count or 'none'} of the 120")


def test_a_button_leads_to_where_a_block_is_commonest(rewarded, visit):
    page = visit(report_of(rewarded))
    peaks = rewarded.block_shares.sort_values("share").groupby("block").tail(2).groupby("block")
    block, (_, peak) = next(
        (block, list(top.itertuples())) for block, top in peaks if top.share.is_unique and top.run.iloc[1]
    )
    page.select_option("[name=block]", f"block {block}")
    page.locator("#detail button").click()
    expect(page.locator("[name=run]")).to_have_value(f"run {peak.run}")
    expect(page.locator("#detail")).to_contain_text(f"of the 120 programs of generation {peak.generation}")
    expect(page.locator("#detail button")).to_have_count(0)


def test_back_and_reload_keep_the_choice_after_a_link_to_a_section(planted, visit):
    page = visit(report_of(planted))
    page.select_option("[name=run]", "run 1")
    page.locator("a[href^='#']").first.click()
    page.reload()
    expect(page.locator("[name=run]")).to_have_value("run 1")
    page.select_option("[name=view]", "local")
    page.go_back()
    expect(page.locator("[name=view]")).to_have_value("labels")
    expect(page.locator("[name=run]")).to_have_value("run 1")


def test_a_copied_link_opens_at_the_explorer_with_its_choice(planted, visit):
    page = visit(report_of(planted))
    page.select_option("[name=chosen]", f"edge {EDGE}")
    released = f"{report_of(planted).as_uri()}#run=run+0&view=labels&generation=Infinity&chosen=edge+{EDGE}"
    for link in (page.url, released):
        copy = page.context.new_page()
        copy.goto(link)
        expect(copy.locator("#detail h3")).to_have_text(EDGE)
        expect(copy.locator("#network")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("control", ["#network", "[name=chosen]", "[name=view]"])
def test_one_back_undoes_a_series_of_arrow_keys(planted, visit, control):
    page = visit(report_of(planted))
    page.select_option("[name=view]", "raw")
    before, entries = page.url, page.evaluate("history.length")
    for _ in range(3):
        page.locator(control).press("ArrowDown")
    assert page.evaluate("history.length") == entries + 1
    page.go_back()
    assert page.url == before


def test_on_a_phone_the_details_come_into_sight(planted, visit):
    page = visit(report_of(planted), **PHONE)
    middle_of_edge(page)
    page.locator("#network").evaluate("(picture) => picture.scrollIntoView({ block: 'end' })")
    page.touchscreen.tap(*page.locator(f"[data-id='edge {EDGE}']").evaluate(MIDDLE))
    expect(page.locator("#detail h3")).to_be_in_viewport(ratio=1)
    expect(page.locator("#network")).to_be_in_viewport(ratio=0.9)


def test_in_the_dark_the_explorer_turns_its_colours_as_the_figures_do(planted, visit):
    page = visit(report_of(planted), color_scheme="dark")
    parts = [page.locator(part).first for part in (".panels svg", "#network", "#explorer .key i")]
    [turn] = {part.evaluate("(part) => getComputedStyle(part).filter") for part in parts}
    assert "invert" in turn


def test_an_edge_that_adds_nothing_says_what_its_ends_share(visit, tmp_path):
    """Three leaves are copies, so that any two share a bit, and a second parent adds none."""
    programs = [f"(f {leaf} {leaf} {leaf} {other})" for leaf in "xy" for other in "abcde" for _ in range(10)]
    study = popstat.analyze(pd.DataFrame({"program": programs}), views="raw", controls="none", jobs=1)
    idle = study.edges.query("bits == 0").iloc[0]
    page = visit(explorer_page(study, tmp_path))
    page.select_option("[name=chosen]", "edge " + " and ".join(sorted([idle.source, idle.target])))
    expect(page.locator("#detail")).to_contain_text("adds under 0.001 bits to what the network's other edges")
    expect(page.locator("#detail")).to_contain_text("its two ends share 1 bit.")


@pytest.mark.parametrize(
    ("last", "shown"), [(["x"], ("labels", "generation 0")), (None, ("raw", "generation 1"))]
)
def test_the_explorer_opens_on_a_network_that_has_edges(visit, tmp_path, last, shown):
    """Either the last generation has converged, or the programs have only their shapes to show."""
    pairs = [(a, b) for a in "abcdefgh" for b in "abcdefgh"]
    twins = [f"(f {leaf} {leaf} {a} {b})" for leaf in "xy" for a, b in pairs]
    shapes = [f"(+ {a} {b})" for a, b in pairs] + list("abcdefgh") * 8
    first = twins if last else shapes
    run = {0: parse(first), 1: parse(last or shapes)}
    study = popstat.analyze(run, views="raw,labels", controls="none", jobs=1)
    page = visit(explorer_page(study, tmp_path))
    expect(page.locator("#network path").first).to_be_attached()
    expect(page.locator("[name=view]")).to_have_value(shown[0])
    expect(page.locator("output")).to_contain_text(shown[1])
    page.select_option("[name=view]", "labels")
    page.locator("[name=frame]").press("End")
    expect(page.locator("#detail")).to_contain_text("This network has no edges.")


def test_the_explorer_warns_of_descent_and_names_the_relation_that_was_tested(visit, tmp_path):
    sizes = {"runs": 3, "generations": 3, "population": 100, "experiments": 60_000}
    study = popstat.study("planted-uncle", views="raw", controls="none", jobs=1, **sizes)
    page = visit(explorer_page(study, tmp_path))
    expect(page.locator("#caution")).to_contain_text("mostly record tree shape and common descent")
    expect(page.locator("#caution")).to_contain_text("a node interacts with its uncle.")
    parent = page.locator("[name=chosen] option", has_text=": parent").first
    page.select_option("[name=chosen]", parent.get_attribute("value"))
    expect(page.locator("#detail")).to_contain_text("did not detect that nodes in this relation interact")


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


@pytest.mark.parametrize("result", ["planted", "rewarded", "compared"])
def test_on_a_phone_no_column_is_out_of_sight(result, visit, request):
    page = visit(report_of(request.getfixturevalue(result)), **PHONE)
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    assert [cut for cut in page.evaluate(CUT) if cut.startswith("<td")] == []


@pytest.fixture
def wide(tmp_path):
    """A page whose folded section has a table and a formula, each much wider than paper."""
    cells = pd.DataFrame({f"algorithm_number_{k}": ["0.123 [0.100, 0.200]"] for k in range(8)})
    table = render("table", cells=cells, is_stacked=True, long_cell=32, caption="", links="")
    formula = mathml(parse(["(f " + " ".join(f"variable{k}" for k in range(20)) + ")"]).nodes(0))
    content = f'<a href="#fold">Go</a><details id="fold"><summary>Wide</summary>{table}{formula}</details>'
    page = str(render("page", title="Wide", command="", manifest=None))
    (tmp_path / "page.html").write_text(page.replace("</main>", f"{content}</main>"), encoding="utf-8")
    return tmp_path / "page.html"


def test_a_link_to_a_folded_section_opens_it(wide, visit):
    page = visit(wide)
    page.get_by_text("Go", exact=True).click()
    expect(page.locator("table")).to_be_visible()


@pytest.mark.parametrize("screen", [{}, PHONE])
def test_in_print_a_wide_table_or_formula_shrinks_to_the_page(wide, visit, screen):
    page = visit(wide, **screen)
    page.pdf()
    page.emulate_media(media="print")
    page.set_viewport_size(A4)
    assert page.evaluate(CUT) == []
    for part in ("table", "math"):
        assert page.locator(part).bounding_box()["width"] > 0.8 * A4["width"]


@pytest.mark.parametrize("result", ["planted", "rewarded", "compared"])
def test_in_print_nothing_is_cut_or_folded_away(result, visit, request):
    page = visit(report_of(request.getfixturevalue(result)))
    expect(page.locator("#still")).to_be_hidden()
    page.evaluate("() => { requestAnimationFrame = () => {}; }")  # or the explorer would draw itself again
    page.pdf()
    page.emulate_media(media="print")
    page.set_viewport_size(A4)
    assert page.locator("details:not([open])").count()
    assert page.evaluate(CUT) == []


def test_the_explorer_offers_each_run_under_the_users_name_too(planted, visit):
    page = visit(report_of(planted))
    page.locator("[name=run]").select_option(label="run 1, which you call 'run2_gen*'")
    expect(page.locator("[name=run]")).to_have_value("run 1")
