"""Fuzz, audit and benchmark serializers. There is no Python API: run `python -m truecopy --help`."""
