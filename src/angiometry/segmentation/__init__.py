"""An image to vessel probabilities."""
