"""Audio files: reading, writing, and cleaning one or many. Importing this package loads nothing heavy."""

from os import PathLike

# Kept as the user typed it, for messages: Path would turn ./a.wav into a.wav.
FileName = str | PathLike[str]
