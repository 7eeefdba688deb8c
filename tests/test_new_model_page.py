"""The code of docs/new-model.md runs, on a few simulated images and with cheaper rivals."""

import re
import runpy
from pathlib import Path

import numpy as np
import yaml

import striate
from striate.config import loading

PAGE = (Path(__file__).parents[1] / "docs/new-model.md").read_text(encoding="utf-8")
CHEAPER = {
    "hmax": {"like": "pixels", "size": 8},
    "v1_energy": {"size": 32, "grid": None},
    "luminance_contrast": {"size": 32},
}


def test_its_python_runs_and_its_yaml_asks_for_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    blocks = re.findall(r"```(?:python|yaml)\n(.*?)```", PAGE, re.DOTALL)
    for name, text in zip(["my_model.py", "my.yaml", "script.py"], blocks, strict=True):
        Path(name).write_text(text, encoding="utf-8")
    random, compare = np.random.default_rng(0), striate.compare
    images = random.random((20, 32, 32))
    responses = {subject: random.normal(size=(20, 10)) for subject in "ab"}

    def on_simulated_data(models, dataset, **settings):
        return compare(models, responses, images, dataset=dataset, zoo=CHEAPER, **settings)

    monkeypatch.setattr(striate, "compare", on_simulated_data)
    results = runpy.run_path("script.py")["results"]
    assert results.scores.query("model == 'mine'")["layer"].nunique() == 9
    assert set(results.beyond.query("model == 'mine'")["control"]) == set(CHEAPER)
    assert Path("grid.png").exists()

    in_yaml = loading.load(yaml.safe_load(Path("my.yaml").read_text(encoding="utf-8")))
    in_python = results.study.config
    for key in ("dataset", "models", "reference", "metrics", "beyond"):
        assert in_yaml[key] == in_python[key]
    for key in ("grid", "size", "mean", "std"):
        assert in_yaml["zoo"]["mine"][key] == in_python["zoo"]["mine"][key]
