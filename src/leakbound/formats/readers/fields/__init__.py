"""Read chats, logs and tickets, in which each text field of a record is a document."""
