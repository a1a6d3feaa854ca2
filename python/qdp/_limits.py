"""The library's limits, for the code that must keep within them before it can ask. A test holds them to C."""

MOST_OUTPUTS = 1 << 40  # values in a row of a result
MOST_GATES = 1 << 20
MOST_INPUTS = 1 << 22  # of a circuit
MOST_REPS = 1000  # of an encoding
