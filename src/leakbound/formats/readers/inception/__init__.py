"""Readers of what INCEpTION and WebAnno export: UIMA XMI, UIMA JSON and WebAnno TSV."""
