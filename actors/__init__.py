"""The four actors. `crew.open_crew` starts them; `mailbox` is how they are asked."""
