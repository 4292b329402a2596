"""Seeded estates, on which real binaries check that `fix` leaves no root worse than it found it.

An estate is a small repository of roots and modules. `generate` builds one from a seed, with the ingredients in
`syntax`, `providers` and `pins`. `trial` applies it and runs `fix`, and `promise` and `progress` judge the result.
"""
