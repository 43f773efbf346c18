"""Process fixations: assign lines, apply edits, clean, and map to interest areas."""
