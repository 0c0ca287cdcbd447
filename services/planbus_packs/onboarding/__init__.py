"""Reviews a merchant that applies to sell."""
