"""A run to one image: the field, the fullest frame, registration and the mosaic."""
