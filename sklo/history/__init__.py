"""The stored format: all that crosses Temporal. A change here is a format change."""
