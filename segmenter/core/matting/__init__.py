"""From a hard selection to each pixel's opacity and the object's own colour."""
