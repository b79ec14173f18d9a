"""The rating site."""
