"""Files of every format: reading them as people save them, and writing them whole."""
