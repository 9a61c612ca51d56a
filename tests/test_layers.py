"""Imports point one way, as docs/architecture.md draws them."""

import ast
from pathlib import Path

import mixture

LAYERS = [
    "arrays clock losses schedule",
    "rules",
    "engine",
    "oracles bands",
    "columns times inputs labels history feed one_row encoding storage grouping period pairs",
    "online hindsight scores significance band banded viewed mixture quantile",
    "experts datasets many regressors comparison testing",
    "views __init__ __main__",
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer.split()}
PACKAGE = Path(mixture.__file__).parent


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_downwards():
    for file in PACKAGE.rglob("*.py"):
        part, tree = (
            file.relative_to(PACKAGE).parts[0].removesuffix(".py"),
            ast.parse(file.read_text("utf-8")),
        )
        at_the_top = set(imports(tree.body))
        for name in imports(ast.walk(tree)):
            package, inner, *_ = *name.split("."), ""
            assert package not in ("numba", "llvmlite") or part == "engine", file
            if package == "mixture" and (inner != "views" or name in at_the_top):
                assert HEIGHT.get(inner, len(LAYERS) - 1) <= HEIGHT[part], f"{file.name} imports {name}"
