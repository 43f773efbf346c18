"""The EyeLink file formats, and the conventions of the messages in them."""
