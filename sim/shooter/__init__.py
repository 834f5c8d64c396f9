"""A vertically scrolling shooter, its bots and its recorder."""
