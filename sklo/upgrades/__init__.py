"""How what an older version stored, and left open, goes on in this one."""
