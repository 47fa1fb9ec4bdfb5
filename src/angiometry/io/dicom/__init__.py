"""DICOM files to runs. Section numbers are those of the standard's part 3."""
