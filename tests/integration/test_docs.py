import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_tutorial_runs_and_recovers_the_planted_effect(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    guide = (ROOT / "docs" / "tutorial" / "guide.md").read_text(encoding="utf-8")
    for kind, file, body in re.findall(r"^```(\w+) ?(.*)\n((?s:.*?))^```", guide, re.MULTILINE):
        if file:
            Path(file).with_suffix(".xlsx").unlink(missing_ok=True)
            Path(file).write_text(body, encoding="utf-8")
        elif kind == "python":
            exec(body, {})
        elif kind == "sh":
            for line in body.splitlines():
                cli(*shlex.split(line)[1:])
    models = pd.read_csv("relatives/results/models.csv")
    planted = models[models["term"] == "clause[object - subject]"]
    planted = planted[~planted["model"].str.contains(r"go_past|head\+1")]
    assert len(planted) == 2
    # The logarithm of the ratio of times with and without 120 ms, at medians of about 240 and 430 ms.
    expected = [0.41, 0.25]
    assert ((planted["lower"] < expected) & (planted["upper"] > expected) & (planted["lower"] > 0)).all()
    assert Path("open-data/dataset_description.json").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
