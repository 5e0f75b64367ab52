"""The report, as Markdown and as HTML."""
