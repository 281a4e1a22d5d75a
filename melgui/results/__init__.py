"""What an analysis gives: values, tables, figure descriptions and calls, as plain data."""
