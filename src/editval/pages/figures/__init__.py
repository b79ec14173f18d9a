"""The figures of a paper, drawn with matplotlib."""
