"""Going through many faces, and then through their whole images."""
