"""Running a judge over outputs, locally or on Ray, and making rows of its verdicts."""
