"""From the input and its fit to a gain for each band: by the model, or plainly."""
