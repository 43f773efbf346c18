"""The item sheet, its markup, and Linger's item files."""
