"""Seeded random jobs, on which sedonaj is compared with other libraries and with itself."""
