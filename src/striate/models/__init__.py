"""From a zoo entry to a model that is ready to run, and the models that Striate defines."""
