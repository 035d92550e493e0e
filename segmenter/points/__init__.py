"""Mean shift clustering of tables and of any points."""
