"""The benchmarks that editing papers report: one module each, with its categories, averages and output layout."""
