"""The linear maps from tokens to faces and points: what each learns from, and how it answers."""
