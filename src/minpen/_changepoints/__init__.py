"""The change-point family."""
