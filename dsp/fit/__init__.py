"""Each frame's problem and its fit, the background, learning, and what the fit shows of itself."""
