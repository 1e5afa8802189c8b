"""From files and videos to class maps."""
