"""The ways in which `fix` is run on an estate."""

from dataclasses import dataclass, replace

from .estate import Estate

# The mirror that has every provider, in the sandbox's folder. A copy of the estate lies two folders below that.
MIRROR = "mirror-now"


@dataclass(frozen=True)
class Variant:
    name: str
    target: str | None = None
    moves_pins: bool = False
    # Whether only the migration from the template provider is asked for.
    leaves_templates: bool = False
    names_environments: bool = False
    names_mirror: bool = False

    def options(self, estate: Estate) -> list[str]:
        """Those that `scan` takes too."""
        options = [estate.input, *(f"--exclude=/{path}" for path in estate.excluded)]
        if self.target:
            options += ["--target", self.target]
        if self.moves_pins:
            options.append("--move-pins")
        if self.leaves_templates:
            options.append("--select=provider-archived")
        if self.names_environments:
            options.append(f"--environments={estate.environment_pattern}")
        if self.names_mirror:
            options.append(f"--mirror=../../{MIRROR}")
        return options

    def arguments(self, estate: Estate) -> list[str]:
        return ["fix", "--yes", *self.options(estate)]


def variants_of(estate: Estate) -> list[Variant]:
    moving = Variant("move-pins", estate.target, moves_pins=True)
    variants = [Variant("plain"), Variant("target", estate.target), moving]
    if estate.has_templates:
        variants.append(Variant("templates", leaves_templates=True))

    if estate.environment_pattern:
        chosen = [variant for variant in variants if variant.name != "target"]
        variants += [replace(variant, name=f"{variant.name}-named", names_environments=True) for variant in chosen]
    # Without the mirror's hashes, no lock entry can move to the other registry.
    if any(root.may_change_tools(estate.target) for root in estate.roots):
        variants.append(replace(moving, name="move-pins-mirror", names_mirror=True))
    return variants
