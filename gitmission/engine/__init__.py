"""The run loop and what it sets going. One process decides; jobs only report."""
