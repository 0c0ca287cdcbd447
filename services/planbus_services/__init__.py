"""One folder for each process of planbus, and the command line."""
