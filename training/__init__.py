"""Makes the stock dictionary and the gain model. Not installed; docs/training.md has the commands."""
