"""Reviews a pull request, a merge request or a local diff."""
