"""The window. It shows a workspace and passes on what the user does; it never computes."""
