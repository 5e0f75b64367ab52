"""One adapter a file, and the supervision of an agent while it runs."""
