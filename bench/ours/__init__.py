"""planbus as a system to measure."""
