"""A check as JUnit XML: a test case for the run's completeness, and one for each figure."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pipeline.history.verdicts import INCOMPLETE
from pipeline.nightly.outcome import Outcome, name_of, sentence
from pipeline.output.cells import inert

_TAGS = {"regressed": "failure", "no history": "skipped", INCOMPLETE: "skipped"}
_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\N{REPLACEMENT CHARACTER}")


def junit_xml(outcome: Outcome) -> bytes:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=_text(f"{outcome.workload}: {outcome.run}"))

    def add_case(name: str, tag: str | None, message: str, *details: str) -> None:
        case = SubElement(suite, "testcase", classname=_text(outcome.workload), name=_text(name))
        child = (
            SubElement(case, tag, message=_text(message)) if tag else SubElement(case, "system-out")
        )
        child.text = "\n".join(map(_text, (message, *details)))

    tag = "error" if outcome.problems else None
    add_case("the run is complete", tag, *(outcome.problems or ["Nothing is missing."]))
    for row in outcome.rows:
        if name_of(row):
            causes = [f"Causes: {row['causes']}"] if row["causes"] else []
            add_case(name_of(row), _TAGS.get(row["verdict"]), sentence(row), *causes)

    counted = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}
    for attribute, path in counted.items():
        for element in (root, suite):
            element.set(attribute, str(len(suite.findall(f"testcase{path}"))))
    indent(root)
    xml: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _text(text: str) -> str:
    return inert(text).translate(_NOT_XML)
