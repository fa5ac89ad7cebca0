"""What people and agents do with panes: start them, message them, and review the outcomes."""
