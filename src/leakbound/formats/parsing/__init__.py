"""Parse JSON, tables and saved literals into rows and spans that are not yet checked."""
