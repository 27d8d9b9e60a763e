"""What several commands use: options, output files, tables and the standard streams."""
