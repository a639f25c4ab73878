"""The docs' examples, the benchmarks, the boundary between the two packages, and the order of their steps."""

import ast
import re
import shutil

import pytest

import wnenrich
from helpers import EXAMPLE, ROOT, pretrained_tokenizer, python

BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys, request):
    code = "".join(BLOCK.findall(page.read_text()))
    if "Reader.load()" in code:
        request.getfixturevalue("bundled")
    for name in re.findall(r'from_pretrained\("(.*?)"', code):
        pretrained_tokenizer(name)
    (tmp_path / "examples").mkdir()
    wnenrich.annotate_file(shutil.copy(EXAMPLE, tmp_path / "examples"))
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "wnenrich":
            yield ["wnenrich", node.attr]


def package_imports(package):
    return [parts for path in (ROOT / "src" / package).rglob("*.py") for parts in imports(path)]


def test_the_reader_uses_only_public_names_and_the_annotator_knows_nothing_of_it():
    used = {parts[1] for parts in package_imports("kar_reader") if parts[0] == "wnenrich" and len(parts) > 1}
    assert used <= {*wnenrich.__all__, "terminal", "toolkit"}
    assert not {parts[0] for parts in package_imports("wnenrich")} & {"kar_reader", "torch"}


STEPS = {
    "wnenrich": "toolkit settings terminal formats text wordnet links store writing annotator "
    "collection chains interop cli",
    "kar_reader": "process settings data decoding metrics documents predictions card pretrained models backends "
    "answering reader pipelines showing training experiments cli",
}


@pytest.mark.parametrize("package", STEPS)
def test_each_step_imports_only_the_steps_before_it(package):
    steps, source = STEPS[package].split(), ROOT / "src" / package
    backward = set()
    for path in source.rglob("[!_]*.py"):
        later = steps[steps.index(path.relative_to(source).parts[0].removesuffix(".py")) + 1 :]
        backward |= {(path.name, to[1]) for to in imports(path) if to[0] == package and set(to[1:2]) & set(later)}
    # Notebooks look for `_repr_html_` on the pair itself; and an ensemble's members are readers, by their type.
    # One file's annotator is made while a helper already reads it.
    assert backward <= {("pairs.py", "chains"), ("writing.py", "annotator"), ("answering.py", "reader")}


def test_the_benchmarks_import_only_what_exists():
    names = sorted(path.stem for path in ROOT.glob("benchmarks/*.py"))
    result = python("-c", f"import {', '.join(names)}", cwd=ROOT / "benchmarks")
    assert result.returncode == 0, result.stderr
