"""Records, file formats, sentence splitting, segmentation and the dictionary."""
