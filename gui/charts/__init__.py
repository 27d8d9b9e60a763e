"""Charts and tables of figures, which several kinds of view show and save."""
