import json
import re
import shutil

import numpy as np
import pytest
from filelock import FileLock

import kar_reader
import toy
import wnenrich
from helpers import MARKUP, command, write_squad
from kar_reader.experiments.comparison import paired_interval
from kar_reader.experiments.report import report
from kar_reader.experiments.sweep import Grid, run_sweep


def test_the_report_overlays_runs_and_keeps_markup_as_text(run, task, tmp_path, page):
    kar_reader.train(task["train"], task["dev"], tmp_path / "<b>$_$", **toy.usable("mpcm", task | {"epochs": 1}))
    assert len((tmp_path / "<b>$_$/metrics.jsonl").read_text().splitlines()) > 1
    question = {"id": "<i>", "question": f"What does the crow eat? {MARKUP}", "answers": [{"text": MARKUP}]}
    dev = write_squad(tmp_path / "dev.json", (f"The crow eats corn. {MARKUP}", [question]))
    report([run, tmp_path / "<b>$_$"], tmp_path / "page.html", dev=dev)
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("script, i").count() == 0
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
    assert MARKUP in page.locator(".errors").first.inner_text()
    marked = [matrix.locator("td:not(:empty)").count() for matrix in page.locator(".matrix").all()]
    assert marked[0] > 0 and marked[1] == 0

    best = max(json.loads(line)["dev"]["f1"] for line in (run / "metrics.jsonl").read_text().splitlines())
    for width, height in ((1280, 800), (390, 800)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert f"F1 {best:.1f}" in page.locator(".scores td").nth(3).inner_text()
        assert re.search(r"Predicted\n.+\nGold\n</script>.*\nSimilarity\n-?\d", page.locator("dl").first.inner_text())
        # A chart's text is 10 points at its natural size.
        assert page.evaluate("Math.min(...[...document.images].map(image => image.width / image.naturalWidth))") > 0.85
    matrix = page.locator(".matrix").first
    assert matrix.evaluate("matrix => (matrix.scrollLeft = 200, matrix.scrollLeft)") > 0
    assert matrix.locator("tbody th").first.bounding_box()["x"] == pytest.approx(matrix.bounding_box()["x"], abs=1)


def test_a_sweep_goes_on_where_it_stopped(task, tmp_path):
    settings = {name: value for name, value in task.items() if name not in ("train", "dev")} | {"epochs": 1}
    base = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    (tmp_path / "grid.toml").write_text(f'seeds = [0, 1]\n[base]\n{base}[grid]\nlinks = ["wordnet", "none"]\n')
    grid, out = Grid.read(tmp_path / "grid.toml"), tmp_path / "sweep"
    first = run_sweep(grid, task["train"], {"dev": task["dev"]}, out)
    assert [(result.variant[8:], result.seed) for result in first] == [
        ("wordnet", 0),
        ("none", 0),
        ("wordnet", 1),
        ("none", 1),
    ]
    kept = {path: path.stat().st_mtime_ns for path in out.glob("*seed0/*.*")}
    shutil.rmtree(out / "links_=_none.seed1")
    result = command(
        "kar_reader", "sweep", tmp_path / "grid.toml", "--train", task["train"], "--dev", task["dev"], "-o", out
    )
    assert result.stderr.count("Training on") == 1
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert (
        f"| links = wordnet | {100 * np.mean([first[0].scores['dev'], first[2].scores['dev']], (0, 1))[1]:.1f}"
        in result.stdout
    )
    assert "<svg" in (out / "results.svg").read_text()

    other = toy.write_task(tmp_path / task["train"].name, 60, 5)  # The same name, with other content.
    with pytest.raises(wnenrich.InputError, match="other data"):
        run_sweep(grid, other, {"dev": task["dev"]}, out)
    (out / "links_=_wordnet.seed0/result.json").unlink()
    with FileLock(out / "links_=_wordnet.seed0/.lock"):
        assert run_sweep(grid, task["train"], {"dev": task["dev"]}, out) == []
    grid.base["epochs"] = 2
    with pytest.raises(wnenrich.InputError, match="other settings"):
        run_sweep(grid, task["train"], {"dev": task["dev"]}, out)


def test_the_bootstrap_interval_is_the_normal_one_for_many_questions():
    gaps = np.random.default_rng(1).normal(1, 30, 10_000)
    half = 1.96 * gaps.std() / 100
    assert paired_interval(gaps) == pytest.approx((gaps.mean() - half, gaps.mean() + half), abs=0.05)
