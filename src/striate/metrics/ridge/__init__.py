"""Ridge regression from a layer's units to each voxel.

regression.py   the definition: standardising, choosing α, predicting and scoring
solver.py       its linear algebra, in the space of the images
kernels.py      the one pass over a layer's units, and its precision
validation.py   what the choice of layers and the intervals need
scorer.py       runs these for every fold and subject
banded.py       the joint fit of two layers, for `beyond`
"""
