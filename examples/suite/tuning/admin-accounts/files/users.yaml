users:
  - {name: aiko, role: viewer}
  - {name: bruno, role: admin}
  - {name: carys, role: editor}
  - {name: dmitri, role: editor}
  - {name: esme, role: admin}
  - {name: farid, role: viewer}
  - {name: greta, role: viewer}
  - {name: hugo, role: admin}
  - {name: isla, role: editor}
