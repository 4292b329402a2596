"""Seeded estates, on which real binaries check that `fix` leaves no root worse than it found it.

An estate is a small repository of roots and modules. `generate` builds one from a seed, with the ingredients in
`syntax`, `providers`, `pins`, `templates`, `environments` and `blockers`, and gives it one of the `shapes`. `trial`
applies it and runs each `variant` of `fix`. `promise`, `progress`, `interruption` and `verification` judge the results.
"""
