"""Built-in scalers."""
