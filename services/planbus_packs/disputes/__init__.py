"""Decides who answers for an after-sales dispute. The shop, its rules and its past cases are made up."""
