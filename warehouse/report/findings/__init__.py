"""What each kind of run found, in sentences. The commands print these, and the report shows the same."""
