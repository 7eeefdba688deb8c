"""The metrics. Those of one family share their arithmetic, and so one pass over a layer.

A family is a module here whose `Scorer` is built once from a `Brain` and the metrics wanted, and
then called on each layer to give {metric: Result}.
"""

from typing import NamedTuple

# Two patterns of two values correlate by +1 or −1, whatever they are.
LEAST_FOR_AN_RDM = 3  # units or voxels
NO_RDM = f"Patterns of fewer than {LEAST_FOR_AN_RDM} voxels or units have no RDM."


class Metric(NamedTuple):
    family: str
    title: str
    unit: str
    # The family `rsa` compares two matrices of images × images.
    comparison: str = ""  # a module in comparisons/
    matrix: str = ""  # the layer's: rdm, centered_rdm or gram

    @property
    def needs_voxels(self) -> bool:
        return not self.matrix.endswith("rdm")

    @property
    def compares_rdms(self) -> bool:
        return bool(self.comparison) and self.matrix != "gram"

    @property
    def has_folds(self) -> bool:
        return self.family != "rsa"


METRICS = {
    "rsa": Metric("rsa", "RSA", "Kendall’s τ", "tau_b", "rdm"),
    "rsa_centered": Metric("rsa", "RSA, units centred", "Kendall’s τ", "tau_b", "centered_rdm"),
    "rsa_tau_a": Metric("rsa", "RSA by τ-a", "Kendall’s τ-a", "tau_a", "rdm"),
    "rsa_spearman": Metric("rsa", "RSA by Spearman", "Spearman’s ρ", "spearman", "rdm"),
    "cka": Metric("rsa", "Linear CKA", "CKA", "cka", "gram"),
    "procrustes": Metric("rsa", "Procrustes", "Cosine of the shape angle", "procrustes", "gram"),
    "match_units": Metric("matching", "Matching (per unit)", "Pearson’s r"),
    "match_voxels": Metric("matching", "Matching (per voxel)", "Pearson’s r"),
    "match_voxels_equal": Metric("matching", "Matching (per voxel, equal units)", "Pearson’s r"),
    "ridge": Metric("ridge", "Ridge regression", "Pearson’s r"),
    "rsa_ridge": Metric("ridge", "RSA on ridge predictions", "Kendall’s τ", "tau_b"),
}
OF_THE_PAPER = ("rsa", "match_units", "match_voxels", "ridge")
