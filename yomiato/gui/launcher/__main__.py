"""Open the launcher with `python -m yomiato.gui.launcher [STUDY]`, the command that a study's shortcut stores."""

from yomiato.gui.launcher.window import main

if __name__ == "__main__":
    main()
