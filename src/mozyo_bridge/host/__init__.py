"""The outside world: tmux, processes, files and the store. Each effect has one owner here."""
