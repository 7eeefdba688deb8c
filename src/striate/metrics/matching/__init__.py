"""Pairwise matching of single units with single voxels."""
