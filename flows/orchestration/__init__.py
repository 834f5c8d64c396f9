"""Running experiments under Prefect: the study, and the schedules."""
