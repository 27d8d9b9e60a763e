"""What image files say about their pixels, and what tells one picture from another."""
