"""Present results in a terminal, as HTML, as charts and as files. Nothing is counted here."""
