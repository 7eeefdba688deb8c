"""Pairwise matching of single units with single voxels.

partners.py     the definition: choosing partners, and scoring the pairs
candidates.py   units and voxels, laid out for that
screening.py    the same choice, made quickly on a CPU
pairs.py        the one pass over a layer's units, block by block
soft.py         soft matching, which shares each unit out among voxels; soft_limit.py bounds it
validation.py   what the choice of layers and the intervals need
scorer.py       runs these for every subject
"""
