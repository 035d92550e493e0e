"""Mean shift clustering of any points."""
