"""The basic types and helpers that every layer uses: spans, documents, corpora and errors."""
