"""From a model and images to activations: for each layer, images × units."""
