"""The `cluster` command's files and plots."""
