"""The dock that shows how `sweep` reached its answers."""
