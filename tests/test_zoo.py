"""Every entry through the workflow, from a file of random weights in its checkpoint's layout."""

from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoints import random_checkpoint

from striate.config import loading as config
from striate.io import tsv
from striate.io.files import read_record
from striate.models import loading, zoo
from striate.models.recipe import Recipe

ENTRIES = zoo.entries({})
PUBLISHED_LAYOUTS = {
    "cornet_s": "cornet_s",
    "vone_alexnet": "vonealexnet",
    "vone_resnet50": "voneresnet50",
    "vone_cornet_s": "vonecornets",
    "slip_vit_b16": "slip_vitb16",
}


def stand_in(name):
    """Keys for the entry that replace whatever it would download."""
    recipe = Recipe.of(config.model_entry(name, ENTRIES))
    if layout := PUBLISHED_LAYOUTS.get(name.removesuffix("_gaussian")):
        return {"weights": str(random_checkpoint(layout, "random.pt"))}
    if (recipe.source == "striate" and not recipe.weights) or not recipe.pretrained:
        return {}
    if name == "cvt13":
        import transformers

        settings = transformers.CvtConfig(num_labels=1000)
        transformers.CvtForImageClassification(settings).save_pretrained("cvt")
        transformers.ConvNextImageProcessor(size={"shortest_edge": 224}).save_pretrained("cvt")
        return {"id": "cvt"}
    torch.save(loading.build(recipe, download=False).module.state_dict(), "random.pt")
    return {"weights": "random.pt"}


@pytest.mark.zoo
@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_runs(project, name):
    project.config |= {"models": [name], "reference": None, "zoo": {name: stand_in(name)}}
    project.config["keep_activations"] = False
    project.config["datasets"]["lab"]["responses"] = "few.csv"
    project.config["datasets"]["lab"]["subjects"] = ["a"]
    Path("few.csv").write_text("".join(Path("brain/a_V1.csv").read_text().splitlines(True)[:5]))
    project.run(target := f"results/lab/V1/scores/{name}/rsa.tsv")
    scores = tsv.read(target)["score"]
    assert np.isfinite(scores).all() and scores.abs().max() > 0
    if "units" in ENTRIES[name]:
        assert (
            sum(read_record(f"resources/weights/{name}.json")["units"].values())
            == ENTRIES[name]["units"]
        )
    for path in [*Path().glob("random.pt"), *Path("resources/weights").glob("*.pt")]:
        path.unlink()
