"""The `llm:` detector, which prompts a language model for the values to mask."""
