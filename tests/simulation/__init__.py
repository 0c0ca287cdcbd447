"""A seeded simulation of the machine: faults first, then healing, and checkers that hold it to the guarantees."""
