"""A person's review: holding answers to the contract, putting them into a file, and what they show of a model."""
