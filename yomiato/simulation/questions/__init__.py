"""One module for each question type, with the name of its module in `yomiato.experiments.questions`.

Each defines `simulate_response(participant, question, step, frame_index)`, which advances the participant's clock to
the key press that ends the frame, and returns the key.
"""
