"""EditVal's edit types, and the English for an edit that is given as a class, a type and a target."""
