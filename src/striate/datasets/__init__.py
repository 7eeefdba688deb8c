"""From a lab's files to the images that were shown, and each subject's responses or RDM."""
