"""The whole analysis in one call."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from striate.api.arrays import as_matrix
from striate.api.data import PairedData, from_arrays, from_dataset
from striate.api.known_images import Images, image_files
from striate.api.models import GivenModels, network_of
from striate.api.results import Results
from striate.api.scoring import StudyScoring
from striate.api.settings import is_entry, study_of
from striate.config.study import Study
from striate.datasets.missing import Missing
from striate.errors import InputError, about, collecting_notices
from striate.extraction import warn_of_caveat
from striate.extraction.disk import activation_bytes, require_room
from striate.inference.best_layer_details import rdms_of, voxel_scores
from striate.inference.evidence import ModelScores
from striate.inference.overview import overview
from striate.io.tsv import as_stored
from striate.metrics.ceilings import noise_ceilings
from striate.metrics.own import try_metric
from striate.models.layers.layout import Layout, as_record
from striate.models.layers.patterns import matching
from striate.models.layers.pooling import layouts_by_shape, pooled_array
from striate.report.degrees import unused_degrees
from striate.report.findings import Findings
from striate.report.provenance import provenance

Layouts = dict[str, dict[str, Layout]]  # by model, then by layer


def compare(
    models: Sequence[str] | Mapping[str, Any],
    responses: Any,
    images: Images | None = None,
    *,
    groups: Any = None,
    missing: Missing = None,
    check_columns: bool = True,
    **settings: Any,
) -> Results:
    """Scores models against brain data, and tests each against a reference.

    This is the workflow's analysis, with the same numbers, but it keeps nothing for next time.
    One network at a time goes to a temporary file, so its layers need not fit in memory.

    Parameters
    ----------
    models
        A list of names in the zoo, or a dict from your own names to models. A model is a name in
        the zoo, a zoo entry, an `nn.Module`, or its activations: one array of images × units, or
        {layer: array}. To try settings of your own model, give its class, or a function that
        returns it, as an entry's `id`: {"id": MyModel, "grid": {"sigma": [1, 2, 4]}}.
    responses
        {subject: images × voxels}, as arrays or DataFrames. A frame's index holds the images' ids,
        and rows with the same id are repeats. Or a data set: its name, such as "cichy2014", or an
        entry as in the config's `datasets`.
    images
        A folder, a list of files, an array of images × height × width (× 3), or a dict from ids to
        files or arrays. Networks need them; a data set brings its own.
    groups
        A label for each image: a list, or a Series or dict by id. A group stays in one fold.
    missing
        A response that means no data, such as −1. NaN always does.
    check_columns
        Whether columns that look like no voxels, such as trial numbers, are an error.
    **settings
        Any key of the config, such as `reference`, `metrics` or `folds`. A metric may be a function
        of your own. `zoo={"mine": {"year": 2024, "layers": ["conv1"]}}` adds to a model's entry.
        `roi` names the brain region, and `dataset`, `note` and `degrees` describe the data.

    Returns
    -------
    Results

    Examples
    --------
    >>> import numpy as np, striate
    >>> random = np.random.default_rng(0)
    >>> true, other = random.normal(size=(2, 100, 30))  # two models' images × units
    >>> responses = {subject: true + random.normal(size=(100, 30)) for subject in "abcd"}
    >>> results = striate.compare(
    ...     {"true": true, "other": other},
    ...     responses,
    ...     reference="other",
    ...     metrics=["rsa", "ridge"],
    ...     note="simulated",
    ... )
    >>> results.summary.query("model == 'true'")[["metric", "verdict"]].values.tolist()
    [['rsa', 'above'], ['ridge', 'above']]
    """
    given = GivenModels.of(models, settings.pop("zoo", None) or {})
    is_dataset = isinstance(responses, str) or is_entry(responses)
    if is_dataset and any(each is not None for each in (images, groups, missing)):
        raise InputError("A data set states its own `images`, `groups` and `missing`. Remove them.")
    study = study_of(given, responses, is_dataset or images is not None, settings)
    for name, metric in study.metrics.items():
        if metric.is_users:
            try_metric(name, metric)
    # Only if it was asked for in this call, and no model can heed it: a data set's own is no slip.
    is_heeded = any(study.recipe(x).has_degrees for x in study.models)
    is_in_vain = ("degrees" in settings and not is_heeded) or not study.dataset.degrees
    if is_in_vain and (notice := unused_degrees(study)):
        warnings.warn(notice, stacklevel=2)
    layers, layouts = given_layers(given, study)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(temporary_folder(study)))
        with collecting_notices() as notices:
            if is_dataset:
                data = from_dataset(study, folder, layers, check_columns)
            else:
                files = None if images is None else stack.enter_context(image_files(images))
                data = from_arrays(study, layers, responses, files, groups, missing, check_columns)
            networks, records = tried_models(given, study, data, layouts)
        for notice in filter(None, [study.left_out(), *notices]):
            warnings.warn(study.reworded(notice), stacklevel=2)
        for model in networks:
            size = activation_bytes(records[model]["units"], len(data.recordings.stimuli))
            require_room({folder / f"{model}.h5": size})
        scoring = StudyScoring(study, data, folder)

        def score(model: str) -> ModelScores:
            if model in networks:
                return scoring.network(model, networks.pop(model), records[model])
            return scoring.layers(model, layers_of(model, data))

        scored, gains = scoring.all_models(score)

    ceilings, mean_rdm = noise_ceilings(data.recordings, study.metrics, data.groups.labels)
    subjects = overview(data.recordings, data.groups, study.folds, study.config["seed"])
    findings = Findings.of(study, scored, gains, records, ceilings, subjects)
    evidence = {model: scores.evidence for model, scores in scored.items()}
    return Results(
        **{name: as_stored(table) for name, table in vars(findings).items()},
        voxels=voxel_scores(data.recordings, evidence, records, study.voxel_metrics),
        provenance=provenance(study, records, {study.rois[0]: subjects}, data.images, notices),
        study=study,
        mean_rdm=mean_rdm,
        model_rdms=rdms_of(evidence),
    )


def given_layers(given: GivenModels, study: Study) -> tuple[dict[str, Any], Layouts]:
    """The arrays of all models, each under <model>/<layer>, and their layouts."""
    layers, layouts = {}, {}
    for model, arrays in given.arrays.items():
        named, recipe = {str(k): x for k, x in arrays.items()}, study.recipe(model)
        with about(f"Model '{model}'"):
            chosen = matching(list(named), recipe.layers) if recipe.layers else named
            shapes = {layer: tuple(np.shape(named[layer])[1:]) for layer in chosen}
            layouts[model] = layouts_by_shape(shapes, recipe.pool)
        for layer, layout in layouts[model].items():
            values = named[layer]
            if recipe.pool and layout.maps:
                flat = np.asarray(as_matrix(layer, values)[:, :])
                values = pooled_array(flat.reshape(-1, *shapes[layer]), recipe.pool)
            layers[f"{model}/{layer}"] = values
    return layers, layouts


def layers_of(model: str, data: PairedData) -> dict[str, Any]:
    own = (key for key in data.layers if key.startswith(f"{model}/"))
    return {key.partition("/")[2]: data.layers[key] for key in own}


def tried_models(
    given: GivenModels, study: Study, data: PairedData, layouts: Layouts
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The networks, and every model's description. A faulty one stops the run before it is long."""
    networks, descriptions = {}, {}
    for model, entry in study.zoo.items():
        if model in given.arrays:
            units = {name: layer.shape[1] for name, layer in layers_of(model, data).items()}
            descriptions[model] = as_record(layouts[model]) | {"units": units, "note": ""}
            continue
        with about(f"Model '{model}'"):
            if not data.images and study.recipe(model).origin.is_network:
                raise InputError("It needs the stimuli. Give them as `images`.")
            networks[model] = network_of(entry, given.modules.get(model))
            descriptions[model] = networks[model].describe()
        warn_of_caveat(model, descriptions[model])
    return networks, descriptions


@contextmanager
def temporary_folder(study: Study) -> Iterator[str]:
    scratch = study.config["scratch"] and Path(study.config["scratch"]).expanduser()
    if scratch:
        scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="striate-", dir=scratch) as folder:
        yield folder
