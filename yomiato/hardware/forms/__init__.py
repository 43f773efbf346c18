"""Forms for the assessment tasks: their description, and a Qt window that presents them."""
