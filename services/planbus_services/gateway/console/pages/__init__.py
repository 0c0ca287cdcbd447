"""One module for each part of the console. Each page takes its data from the API's own functions."""
