"""How each kind of edit is observed. Each function notes its evidence and says what was meant to change."""
