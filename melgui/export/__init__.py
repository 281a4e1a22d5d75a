"""Results to Excel, PDF, JSON and plain text."""
