"""HTTP, text and CSV files, redaction and worker pools: nothing about image editing."""
