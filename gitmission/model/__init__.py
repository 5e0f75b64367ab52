"""The data: what users write, what agents answer, and what the record keeps."""
