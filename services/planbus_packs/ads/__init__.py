"""An assistant for advertisers, in Chinese and English."""
