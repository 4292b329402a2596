"""Applies a random root, refactors it at random, and compares our destroys with those of a real plan."""
