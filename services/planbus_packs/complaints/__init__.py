"""Files each complaint with the right owner, with an answer or a diagnosis attached."""
