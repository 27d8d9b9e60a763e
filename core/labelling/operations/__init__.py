"""What can be done to one face or image, and so to many, as one undo step."""
