- id: sklo-check
  name: sklo check
  description: Holds the citations and values in documents to their evidence.
  entry: sklo check
  language: python
  types: [markdown]
  require_serial: true
