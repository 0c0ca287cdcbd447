"""The pure heart of planbus: no I/O, no clock, no randomness."""
