"""What the owner learns from a study: progress, agreement with the judge, and the corrected score."""
