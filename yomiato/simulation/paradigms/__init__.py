"""One module for each paradigm, with the `module_name` of its registry entry.

Each defines `simulate_response(participant, screen_name, step, frame_index)`, which advances the participant's clock
to the key press that ends the frame, and returns the key.
"""
