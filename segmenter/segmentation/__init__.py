"""From a picture to its segments, their views and measurements. It never touches a file."""
