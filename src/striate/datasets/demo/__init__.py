"""`kind: demo`: simulated voxels, in NSD's files."""
