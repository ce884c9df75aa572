"""One round with a model, room in its context, and the servers that it is reached through."""
