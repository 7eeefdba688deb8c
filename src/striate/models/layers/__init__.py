"""Finding a network's layers, and capturing their outputs."""
