"""Where a visual angle is stated in vain. The Snakefile reads this, so it imports little."""

from striate.config.study import Study
from striate.errors import first_few


def unused_degrees(study: Study) -> str:
    """A sentence on the networks for which `degrees` does nothing, or none."""
    networks = [x for x in study.models if study.recipe(x).origin.is_network]
    if not study.dataset.degrees:
        varying = [x for x in networks if study.recipe(x).varies_degrees]
        vain = f"`degrees` in the grid of {first_few(varying)} changes nothing"
        return f"{vain}, since the data set states none." if varying else ""
    vain = f"The images' `degrees` of {study.dataset.degrees:g} changes nothing"
    if networks and study.config["crop"] == "checkpoint":
        return f"{vain} under `crop: checkpoint`."
    unaffected = [x for x in networks if not study.recipe(x).has_degrees]
    which = "here" if unaffected == networks else f"for {first_few(unaffected)}"
    advice = "a model that states none sees the whole image, at its `size`. A `grid` can vary that."
    return f"{vain} {which}: {advice}" if unaffected else ""
