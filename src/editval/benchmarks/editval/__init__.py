"""EditVal's nested edit list, its official copy and its folder layouts."""
