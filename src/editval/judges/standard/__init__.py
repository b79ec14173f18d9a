"""The local judge."""
