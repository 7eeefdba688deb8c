"""`kind: nsd`: the Natural Scenes Dataset, from a local copy or from its bucket."""
