"""Other libraries' lazy views of a scan. Each is imported when it is first used."""
