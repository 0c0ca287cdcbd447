"""Measures the product on public data sets. Each module here with `ROWS` adds its rows."""
