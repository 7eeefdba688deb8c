"""The two published studies that Striate repeats."""


def judged(supported: bool, contradicted: bool) -> str:
    """The verdict on a claim. Evidence against it outweighs evidence for it."""
    if contradicted:
        return "contradicted"
    return "supported" if supported else "undecided"
