"""The softsensor command."""
