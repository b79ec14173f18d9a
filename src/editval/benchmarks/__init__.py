"""Lists of edits, their photos, and finding a method's outputs for them."""
