"""One self-contained HTML page about a mixture, for the screen and for print."""
