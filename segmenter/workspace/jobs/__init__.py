"""Each of the user's jobs, without its widgets: its state, edits, views and exports."""
