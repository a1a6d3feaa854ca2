"""The PennyLane device "qdp.qubit". PennyLane imports it by its entry point."""
