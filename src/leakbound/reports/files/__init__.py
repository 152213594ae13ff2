"""Write results as Markdown, JUnit XML, CSV, JSON Lines and data frames."""
