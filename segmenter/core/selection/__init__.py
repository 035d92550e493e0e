"""From marks on an object to its pixels."""
