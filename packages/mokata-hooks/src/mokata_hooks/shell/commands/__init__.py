"""Simulators of what each program does to files. `registry` imports each one on demand."""
