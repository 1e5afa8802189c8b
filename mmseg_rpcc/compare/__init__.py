"""Runs a plan of methods, backbones and seeds, and tabulates the scores."""
