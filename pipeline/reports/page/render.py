"""The page's sections put into its template, with the chart library packed in."""

import gzip
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline.reports import OVERVIEW
from pipeline.reports.page.facts import Facts
from pipeline.reports.page.sections import sections_of
from pipeline.reports.page.summary import cards, findings


def page_html(facts: Facts) -> str:
    is_overview = facts.report.name == OVERVIEW
    with ThreadPoolExecutor(1) as pool:
        library = pool.submit(_packed_plotly)
        sections = sections_of(facts)
    captures = [each.capture for each in facts.session.captures]
    start = datetime.fromtimestamp(min(each["start_ns"] for each in captures) // 10**9, UTC)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=captures[0]["workload" if facts.report.covers_workload else "run"],
        question=facts.report.summary,
        context=facts.context(),
        captured=f"{start:%Y-%m-%d %H:%M} UTC",
        cards=cards(facts) if is_overview else [],
        findings=findings(facts) if is_overview else [],
        sections=sections,
        library=library.result() if any(each.figures for each in sections) else None,
    )


def _packed_plotly() -> str:
    """Unpacked, plotly.js alone would take nearly 5 MB. Importing the package would take long."""
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return b64encode(gzip.compress(Path(str(script)).read_bytes(), 4, mtime=0)).decode()
