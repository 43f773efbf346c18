"""Position characters on the grid, and render them."""
