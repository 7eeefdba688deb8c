"""Representational similarity analysis (RSA): comparing matrices of images × images.

rdm.py          the definition of a layer's RDM and Gram matrix
../comparisons  the definition of each score of two matrices
matrices.py     what a comparison gets
scatter.py      the one pass over a layer's units, and its precision
kendall.py      the inner loops of Kendall's τ
intervals.py    what the choice of layers and the intervals need
scorer.py       runs these for every subject
partial.py      the partial correlation of two RDMs given a third, for `beyond`
"""
