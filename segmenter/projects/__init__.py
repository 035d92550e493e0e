"""`.segmenter` files: the work on a picture or a folder. docs/projects.md gives the format."""

from segmenter.projects.archive import SUFFIX, read_project, write_project
from segmenter.projects.project import Entry, Project, Record

__all__ = ["SUFFIX", "Entry", "Project", "Record", "read_project", "write_project"]
