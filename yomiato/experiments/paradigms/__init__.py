"""One module for each paradigm in `yomiato.study.paradigms`: its messages, journal fields and steps."""
