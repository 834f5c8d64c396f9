"""`embreg`: kernel ridge on embedded transcripts."""
