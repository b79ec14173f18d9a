"""Planning, resuming and running `editval edit`, locally or on Ray."""
