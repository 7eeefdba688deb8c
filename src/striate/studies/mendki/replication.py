"""A run on NSD beside published figures, to show at once whether the data were read rightly."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from striate.datasets.nsd import layout

# For V1 of subjects 1 to 8, from Brain-Score's notebooks on NSD.
COUNTS = {
    "images": (515,) * 8,
    "voxels": (1350, 1102, 1254, 877, 1113, 1127, 1142, 1074),
    "median_ceiling": (48.0, 49.1, 38.7, 33.7, 40.9, 38.8, 25.5, 21.5),
}
# From the results released with github.com/anshksoni/NeuroAIMetrics.
ALEXNET_LAYER = "features.2"
ALEXNET = {
    "rsa": (0.220, 0.187, 0.166, 0.167, 0.119, 0.139, 0.160, 0.149),
    "match_voxels": (0.328, 0.272, 0.257, 0.221, 0.214, 0.220, 0.203, 0.188),
    "ridge": (0.424, 0.382, 0.380, 0.359, 0.362, 0.354, 0.330, 0.316),
}
DATA_SETTINGS = {
    "betas": layout.BETA_VERSIONS[0],
    "min_ncsnr": 0,
    "sessions": list(layout.SESSIONS),
}
SCORE_SETTINGS = {
    "crop": "checkpoint",
    "standardize": "per_fold",
    "near_duplicates": "ignore",
    "folds": 5,
    "seed": 42,
}
ALEXNET_SETTINGS = {"id": "alexnet.IMAGENET1K_V1", "pretrained": True, "size": 224, "weights": None}


def replication(
    data: pd.DataFrame, scores: pd.DataFrame | None, config: Mapping[str, Any]
) -> pd.DataFrame:
    """`data` is the overview of V1, and `scores` are AlexNet's in it, if it was run."""
    unlike = differing(config["datasets"][config["dataset"]], DATA_SETTINGS)
    data = data.set_index("subject")
    if set(data.index) != set(layout.SUBJECTS):
        unlike.append("subjects")
    tables = [compare(name, data[name], figures, unlike) for name, figures in COUNTS.items()]
    if scores is not None:
        unlike += differing(config, SCORE_SETTINGS)
        unlike += differing(config["zoo"]["alexnet"], ALEXNET_SETTINGS)
        if (data["images"] != COUNTS["images"][0]).any():
            unlike.append("images")
        for metric, figures in ALEXNET.items():
            own = scores[(scores["metric"] == metric) & (scores["layer"] == ALEXNET_LAYER)]
            name = f"alexnet {ALEXNET_LAYER} {metric}"
            measured = own.set_index("subject")["score"].reindex(data.index)  # empty if not scored
            tables.append(compare(name, measured, figures, unlike))
    return pd.concat(tables, ignore_index=True)


def compare(
    quantity: str, measured: pd.Series, figures: tuple[float, ...], unlike: list[str]
) -> pd.DataFrame:
    published = pd.Series(figures, layout.SUBJECTS, dtype=float)[measured.index].to_numpy()
    return pd.DataFrame(
        {
            "quantity": quantity,
            "subject": measured.index,
            "published": published,
            "measured": measured.to_numpy(),
            "difference": measured.to_numpy() - published,
            "settings_that_differ": ", ".join(unlike),
        }
    )


def differing(settings: Mapping[str, Any], published: Mapping[str, Any]) -> list[str]:
    return [key for key, value in published.items() if settings.get(key, value) != value]
