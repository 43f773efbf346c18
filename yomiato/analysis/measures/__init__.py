"""Turn fixations and journal entries into tables of reading times, with one module for each paradigm."""
