"""What is on disk, for the tests of what must not be."""


def holding(text, *folders):
    """The names of the files below some folders that hold a text."""
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path.name for path in files if text.encode() in path.read_bytes()]
