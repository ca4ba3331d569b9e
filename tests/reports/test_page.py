"""The HTML page, in a browser."""

import re
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

import pipeline
from pipeline.query.catalog import files_in
from pipeline.synthetic import SlowOp, SlowRank, Workload, write_capture, write_run
from tests.reports.by_hand import Call, Op, Stamp, Step, store_capture

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
HOSTILE = "<b>x</b><a href=#>&amp;</script><img src=x>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS.split())


@pytest.fixture
def show(browser, tmp_path):
    """Open a report's page. It must draw with no complaint, and ask for nothing but itself."""
    page, path, troubles = browser.new_page(offline=True), tmp_path / "page.html", []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))

    def show(name=None, **options):
        pipeline.report(name, output=path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("body.drawn", timeout=120_000)
        return page

    yield show
    page.close()
    assert troubles == []


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def titles(path):
    return re.findall("<h2>(.*)</h2>", path.read_text(encoding="utf-8"))


def test_the_overview_of_a_job(show, tmp_path, store):
    faults = SlowRank(1.3, rank=1), SlowOp("Swish", 30.0, step=4, rank=1)
    workload = Workload(steps=6, layers=1, step_marks=True, collectives=True, faults=faults)
    for rank in write_run(tmp_path / "raw", workload, 2):
        pipeline.ingest(rank.path, run="job", store=store)
    page = show(store=store)
    slow, straggler, _ = page.locator(".findings li").all_inner_texts()
    assert re.fullmatch(r"Step 4 \(rank 1\) took .* is compute: Swish\.", slow)
    assert straggler.startswith("The straggler is rank 1")
    drawn = {
        title: section(page, title).locator(".cartesianlayer .point").count()
        for title in page.locator("h2").all_inner_texts()
    }
    assert drawn.pop("A typical step and the slowest") > 2 * 50
    assert drawn.pop("Idle time") > 2
    assert drawn == {
        "Step times": 2 * 6 + 2,
        "Where each step went": 3 * 6,
        "Slow steps": 0,
        "Ranks": 3 * 2,
        "Op types": 12,
        "Top ops": 0,
        "Health": 0,
    }


def test_hostile_names_stay_text(show, store):
    passes = [(0, 100), (200, 300), (400, 900)]
    store_capture(
        store,
        ops=[Op(HOSTILE, *at, launch=at[0] - 5, model_id=1) for at in passes],
        steps=[Step(*at, "model", 1) for at in passes],
        calls=[Call(HOSTILE, 100, 195)],
        models=[(0, 1, HOSTILE)],
        run=HOSTILE,
        workload=HOSTILE,
    )
    page = show(store=store)
    assert page.title() == page.inner_text("h1") == HOSTILE
    assert HOSTILE in section(page, "Top ops").locator("td").all_inner_texts()
    assert section(page, "Op types").locator(".ytick").text_content() == HOSTILE
    timeline = section(page, "A typical step and the slowest")
    assert HOSTILE in timeline.locator(".legendtext").all_text_contents()
    for title in ("Step times", "A typical step and the slowest", "Op types", "Idle time"):
        chart = section(page, title)
        chart.locator(".cartesianlayer .point").first.hover(force=True)
        assert HOSTILE in chart.locator(".hovertext").text_content().lower()
    assert page.locator("main a, img, b").count() == 0


def test_the_trend_marks_where_the_level_changed(show, tmp_path, store):
    model = Workload(graph="llm", steps=6, layers=1)
    for night in range(10):
        start = model.start + timedelta(days=night)
        workload = replace(model, start=start, seed=night, time_factor=1.3 if night >= 8 else 1)
        pipeline.ingest(write_capture(tmp_path, workload).path, run=f"n{night}", store=store)
    page = show("trend", store=store)
    assert section(page, "Trend").locator(".cartesianlayer .point").count() == 10
    assert page.locator(".shape-label-text").all_text_contents() == ["slower"]
    assert page.evaluate("document.querySelector('.chart').layout.shapes[0].x0") == 7.5

    pipeline.report(store=store, output=tmp_path / "last.html")
    pipeline.report(store=store, run="n0", output=tmp_path / "first.html")
    assert "Trend" in titles(tmp_path / "last.html")
    assert "Trend" not in titles(tmp_path / "first.html")


@pytest.mark.parametrize("name", [name for name in files_in("reports") if name != "overview"])
def test_every_report_has_a_page_with_its_rows(eager, tmp_path, name):
    rows = pipeline.report(name, store=eager, output=tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert titles(tmp_path / "page.html")[-1] == name
    assert text.count("<tr><td") == len(rows)
    assert ('id="plotly"' in text) == ('class="chart"' in text)


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("310b-interrupted", ["Health"]),
        ("310b-addcmul", ["Timeline", "Op types", "Top ops", "Health"]),
    ],
)
def test_a_capture_without_steps_or_ops_has_a_page(reference_store, tmp_path, run, expected):
    pipeline.report(run=run, store=reference_store, output=tmp_path / "page.html")
    assert titles(tmp_path / "page.html") == expected


def test_the_page_does_not_grow_with_the_capture_and_keeps_the_outlier(store, tmp_path):
    passes = [(n * 20, n * 20 + (19 if n == 12_345 else 5)) for n in range(20_000)]
    ops, steps = [Op("A", *at) for at in passes], [Step(*at) for at in passes]
    store_capture(store, ops, steps, stamps=[Stamp("all", 0, 400_000)])
    for steps_from, expected in ((None, "step 12346: 19.00"), ("stamp:all", "a and 13 more")):
        pipeline.report(store=store, steps_from=steps_from, output=tmp_path / "page.html")
        text = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert len(text) < 2_500_000
        assert expected in text
