"""Read and write eye-tracking recordings."""
