"""`kind: rdms`: representational dissimilarity matrices (RDMs) in place of responses."""
