"""What stays on this machine: settings, tasks, locks, caches and processes."""
