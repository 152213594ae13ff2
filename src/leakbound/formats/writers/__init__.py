"""Write checked documents in each output format, with notices of what the format loses."""
