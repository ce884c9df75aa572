"""The worker's side of `sklo doctor` and `sklo tools`."""
