"""Benchmarks of planbus and the durable engines that its users would otherwise pick."""
