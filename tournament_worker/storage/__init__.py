"""A folder or S3, behind one protocol."""
