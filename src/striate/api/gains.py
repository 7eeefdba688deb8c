"""One model's gains over its controls, from the stored matrices."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

from striate.config.study import Study
from striate.inference.evidence import Evidence
from striate.inference.gains import Gains, Scored
from striate.inference.stored_gains import ModelGains
from striate.metrics import stored_matrices


def gains_of(
    model: str,
    study: Study,
    gains: Gains,
    evidence: Mapping[str, Mapping[str, Evidence]],
    matrices: Callable[[str, str], Path],
) -> ModelGains:
    """`evidence` is by model and metric. `matrices` gives the file of a model and a method."""
    with ExitStack() as files:

        def scored(name: str, metric: str) -> Scored:
            path = matrices(name, study.metrics[metric].method)
            stored = files.enter_context(stored_matrices.read(path))
            return Scored(stored.layers, evidence[name][metric])

        return {
            (control, metric): gains(metric, scored(model, metric), scored(control, metric))
            for metric in study.gain_metrics
            for control in study.controls_of(model)
        }
