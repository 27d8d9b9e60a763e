"""The window, its actions and its menus. It knows the views, and nothing knows it."""
