"""Arithmetic that every stage shares: devices, matrix products, and what counts as constant."""
