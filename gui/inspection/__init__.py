"""From any figure to the faces behind it: the Errors panel and the inspection window."""
