"""What was asked: the gate language, the table of options, and flags as a gate. No I/O."""
