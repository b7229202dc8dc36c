"""Java tests, for JUnit 4 and 5."""
