"""DINOv2, which turns each 14 x 14 pixels of a picture into a token of features."""
