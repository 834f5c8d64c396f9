"""The sections of the report. Each makes one `Section` from a `Subject`."""
