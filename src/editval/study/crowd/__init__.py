"""Crowd platforms: the tasks that they take, and the results that they give back."""
