"""The pixel and embedding metrics that papers report, and a user's own."""
