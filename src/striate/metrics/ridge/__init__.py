"""Ridge regression from a layer's units to each voxel."""
