"""Representational similarity analysis (RSA): comparing matrices of images × images."""
