"""Run the command line with `python -m yomiato`."""

from yomiato.cli import main

if __name__ == "__main__":
    main()
