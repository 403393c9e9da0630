"""Samples to Mel windows, and band gains back to samples."""
