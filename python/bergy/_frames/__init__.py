"""Data frames as versions of a table: what `versions.save` is given, `versions.load` returns."""
