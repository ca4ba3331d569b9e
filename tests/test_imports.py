"""Imports point one way, through the layers that docs/architecture.md lists."""

import ast
import re

from tests.support import ROOT

PACKAGE = ROOT / "pipeline"


def layers():
    """The height of each part of the package: the rows of the page's table, from the bottom."""
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (`.+?) \|", page.partition("## Layers")[2].partition("\n## ")[0])
    return {
        name: height
        for height, row in enumerate(reversed(rows))
        for name in re.findall(r"`(\w+)", row)
    }


def imports():
    for path in PACKAGE.glob("[!_]*"):
        for source in [path] if path.is_file() else path.rglob("*.py"):
            for node in ast.walk(ast.parse(source.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom):
                    for name in node.names:
                        package, part, *_ = f"{node.module}.{name.name}".split(".")
                        if package == "pipeline" and part != path.stem:
                            yield path.stem, part


def test_every_part_has_a_layer():
    assert {path.stem for path in PACKAGE.glob("[!_]*")} == set(layers())


def test_a_part_imports_only_from_lower_layers():
    height = layers()
    assert {(user, used) for user, used in imports() if height[used] >= height[user]} == set()
