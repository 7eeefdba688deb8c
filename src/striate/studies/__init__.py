"""The two published studies that Striate repeats."""
