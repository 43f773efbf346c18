"""The server and the browser player of `yomiato serve`."""
