"""Knowledge bases, and the search that they share with tool recall and memory."""
