"""The parts of stitching a bolus chase: registration first, then the mosaic."""
