"""Hand coding agents a large job, walk away, and trust what comes back."""

__version__ = "0.1.0"
