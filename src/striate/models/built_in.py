"""What is known of Striate's own models without loading them. An `id` is <name>:<class>."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class BuiltIn:
    module: str  # within this package
    network: str  # the class in that module
    is_hmax: bool = False  # the paper's claims are put to it
    shows_filters: bool = False  # it has `receptive_fields()`
    is_small: bool = False  # a CPU runs and scores it sooner than a job for a GPU can start
    # For the report's methods: the layers that are smaller than the stage that they stand for.
    pooled: Mapping[str, str] = field(default_factory=dict)
    # The `args` with which it is still the published network, and the facts that each outdates.
    variations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


S1, S2 = "was averaged to 28 × 28 places", "was averaged to 4 × 4 places"
SERRE = {"s1": S1, "s2": f"{S2} and held the first 50 of each size's 400 prototypes"}

BUILT_IN = {
    "pixels": BuiltIn("pixels", "Pixels", is_small=True),
    "luminance_contrast": BuiltIn("luminance_contrast", "LuminanceContrast", is_small=True),
    "neocognitron": BuiltIn("neocognitron", "Neocognitron", shows_filters=True),
    "steerable_pyramid": BuiltIn(
        "steerable_pyramid",
        "SteerablePyramid",
        shows_filters=True,
        pooled={"all": "had each scale averaged to the coarsest grid"},
    ),
    "gabor_pyramid": BuiltIn("gabor_pyramid", "GaborPyramid", shows_filters=True),
    "v1_energy": BuiltIn("v1_energy", "V1Energy", shows_filters=True),
    "hmax": BuiltIn("hmax.serre", "Hmax", is_hmax=True, shows_filters=True, pooled=SERRE),
    "hmax_1999": BuiltIn(
        "hmax.riesenhuber",
        "Hmax1999",
        is_hmax=True,
        shows_filters=True,
        pooled={"s1": S1, "s2": S2},
    ),
    "hmax_brainscore": BuiltIn(
        "hmax.brainscore", "HmaxBrainScore", is_hmax=True, shows_filters=True, pooled=SERRE
    ),
    "chmax": BuiltIn("chmax", "Chmax"),
    "cornet": BuiltIn("cornet", "CornetS"),
    "vonenet": BuiltIn(
        "vonenet.network",
        "VOneNet",
        shows_filters=True,
        variations={"noise": ("top1",), "seed": ()},
    ),
}
