"""What undo restores and a project keeps."""
