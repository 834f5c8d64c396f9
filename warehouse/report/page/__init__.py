"""The page's machinery: the blocks that sections are built from, charts, and their HTML."""
