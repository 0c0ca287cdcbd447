"""Judges whether a product listing is counterfeit."""
