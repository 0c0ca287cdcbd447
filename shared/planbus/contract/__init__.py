"""What other systems rely on, in forms that their tools can read."""
