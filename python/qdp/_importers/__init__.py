"""Writes other libraries' circuits as OpenQASM 3. Each library is imported only by its own module."""
