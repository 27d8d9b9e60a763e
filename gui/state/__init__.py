"""What is on show, in small parts that own their signals."""
