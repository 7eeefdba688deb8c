"""The Python interface. Its public names are those of `striate` itself."""
