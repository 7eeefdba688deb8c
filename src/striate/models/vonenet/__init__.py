"""VOneNet: a fixed model of V1 in front of a trained network."""
