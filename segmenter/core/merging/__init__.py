"""From mean shift segments to objects: the merge tree and its learned cost."""
