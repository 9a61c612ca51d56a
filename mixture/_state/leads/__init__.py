"""The history and tracks of rows on (issued, time), which are learned in groups of neighbouring leads."""
