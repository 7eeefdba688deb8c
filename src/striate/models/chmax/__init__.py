"""CHMAX, the scale-invariant HMAX of Pant et al. (2024)."""

from striate.models.chmax.network import Chmax

__all__ = ["Chmax"]
