"""Reading a run: one projection of its history and the store, which needs no worker."""
