"""A workspace with undo, as tools of the Model Context Protocol."""
