"""`mozyo demo` and the practice agent that it runs."""
