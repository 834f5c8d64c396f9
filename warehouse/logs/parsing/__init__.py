"""Stage 2 of an import: parsing the mapped columns' text into sessions, offers and choices."""
