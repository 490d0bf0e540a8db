"""Every notebook runs, and every exercise's solution passes its check."""

import json
import re
import shutil
import subprocess
import sysconfig
from itertools import pairwise
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "nbs").glob("**/[!.]*.ipynb"))
NOTEBOOKS = [path for path in NOTEBOOKS if ".ipynb_checkpoints" not in path.parts]
CHECK = re.compile(r"^@(?:exercises\.)?check\((\w+)\)\ndef (\w+)\(", re.MULTILINE)
SOLUTION = re.compile(r"<details><summary>Solution</summary>\n\n.*?```python\n(.*?)```", re.DOTALL)


def text(cell):
    return "".join(cell["source"])


def solved(cells):
    """The cells, with each solution turned into code that must pass the check before it."""
    yield cells[0]
    for before, cell in pairwise(cells):
        if before["cell_type"] == "code" and (check := CHECK.search(text(before))):
            (answer, test), solution = check.groups(), SOLUTION.match(text(cell))
            assert solution, f"no folded solution follows {test}"
            source = f"del {answer}\n{solution[1]}\n{test}({answer})"
            cell = {**before, "id": cell["id"], "source": source}
        yield cell


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs(notebook, root, tmp_path):
    content = json.loads(notebook.read_text("utf-8"))
    if any(CHECK.search(text(cell)) for cell in content["cells"]):
        assert not CHECK.search(text(content["cells"][-1])), "the last exercise has no solution"
        notebook = tmp_path / notebook.name
        notebook.write_text(json.dumps({**content, "cells": list(solved(content["cells"]))}))
    command = [shutil.which("nbdev-test", path=sysconfig.get_path("scripts")), notebook]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0 and "Success" in done.stdout, done.stdout + done.stderr


def test_pages_keep_distinct_names_without_their_numbers():
    names = [notebook.stem.split("_", 1)[-1] for notebook in NOTEBOOKS]
    assert not {name for name in names if names.count(name) > 1}


def test_a_title_cell_holds_only_the_title_and_its_question():
    """The site drops whatever else is in it."""
    titles = {n.stem: text(json.loads(n.read_text("utf-8"))["cells"][0]) for n in NOTEBOOKS}
    assert not [name for name, title in titles.items() if not re.fullmatch(r"# .+\n\n> .+", title)]


def builds_a_paper(notebook):
    """A page on a paper's method names the paper under its title, or departs from it."""
    if notebook.stem == "244_paper2_wrapper_selector":  # it only assembles the parts
        return False
    cells = [text(cell) for cell in json.loads(notebook.read_text("utf-8"))["cells"]]
    departs = any(cell.startswith("## Where we depart from the paper") for cell in cells)
    method = re.search(r"default_exp (signal|clustering|selection|faults)\.", " ".join(cells))
    return bool(method) and (departs or bool(re.search(r"> Paper \d", cells[0])))


@pytest.mark.parametrize("notebook", [*filter(builds_a_paper, NOTEBOOKS)], ids=lambda p: p.stem)
def test_a_paper_notebook_ends_with_blank_exercises(notebook):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    headings = [text(c).split("\n")[0] for c in cells if text(c).startswith("## ")]
    assert headings[-1:] == ["## Exercises"]
    exercises = [cell for cell in cells if CHECK.search(text(cell))]
    assert exercises
    for cell in exercises:
        assert "".join(cell["outputs"][0]["text"]).startswith("Not answered"), text(cell)
