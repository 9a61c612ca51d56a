"""Imports point one way, as docs/architecture.md draws them, and only the public names look public."""

import ast
import re
from pathlib import Path

import mixture

PACKAGE = Path(mixture.__file__).parent
PUBLIC = {"datasets", "experts", "regressors", "rules", "testing"}


def heights():
    """Each top-level name's layer, from the manual's own table, which lists the highest first."""
    page = (PACKAGE.parent / "docs" / "architecture.md").read_text("utf-8")
    layers = re.findall(r"^\| (`[^|]+) \|", page.partition("\n## ")[0], re.MULTILINE)
    return {name: -depth for depth, layer in enumerate(layers) for name in re.findall(r"`(\w+)/?`", layer)}


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules():
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        yield file, part, ast.parse(file.read_text("utf-8"))


def test_imports_point_downwards():
    """An object may reach its views through an import inside a method."""
    height = heights()
    for file, part, tree in modules():
        at_the_top = set(imports(tree.body))
        for name in imports(ast.walk(tree)):
            package, inner, *_ = *name.split("."), ""
            assert package not in ("numba", "llvmlite") or part == "_engine", file
            if package == "mixture" and (inner != "_views" or name in at_the_top):
                assert height.get(inner, height["__init__"]) <= height[part], f"{file} imports {name}"


def test_only_the_public_modules_lack_an_underscore():
    assert {part for _, part, _ in modules() if not part.startswith("_")} == PUBLIC


def test_no_class_name_means_two_things():
    names = [node.name for *_, tree in modules() for node in tree.body if isinstance(node, ast.ClassDef)]
    assert sorted(name for name in set(names) if names.count(name) > 1) == []


def test_tests_and_benchmarks_import_neither_each_other_nor_tests():
    for folder in ("tests", "benchmarks", "support"):
        for file in (PACKAGE.parent / folder).glob("*.py"):
            packages = {
                name.partition(".")[0] for name in imports(ast.walk(ast.parse(file.read_text("utf-8"))))
            }
            assert "tests" not in packages and (folder == "benchmarks" or "benchmarks" not in packages), file
