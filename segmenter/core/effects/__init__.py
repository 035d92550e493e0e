"""The object on a new background, or on its own blurred."""
