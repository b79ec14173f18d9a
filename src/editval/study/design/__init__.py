"""Making a study: its sample, its attention checks and its blinded pictures."""
