"""Gives a root an incomplete backend block, and two environments that complete it."""

from posixpath import normpath

from .dice import Dice
from .estate import Environment, Estate, Root

BACKEND = 'terraform {\n  backend "local" {}\n}\n'
NAMES = ["prod", "dev"]

# Where the settings lie, seen from the root. With None there is no file, and `init` gets them on its command line.
SETTINGS = ["backend-{}.hcl", None, "envs/{}.conf", "{}/backend.tfvars", "../../backends/{}.txt", "{}.tfbackend"]
STATES = ["{}.tfstate", "states/{}.tfstate", "{}.state", "states/{}.json", "../../states/{}"]


def add_environments(dice: Dice, estate: Estate, root: Root, turn: int) -> None:
    settings, states = SETTINGS[turn % len(SETTINGS)], dice.choice(STATES)
    root.code.add(dice.choice(["main.tf", "backend.tf"]), BACKEND)
    root.keeps_backend_pointer = dice.chance(0.7)

    for name in NAMES:
        state = states.format(name)
        if settings is None:
            root.environments.append(Environment(f"path={state}", path_from(root, state)))
        else:
            file = path_from(root, settings.format(name))
            estate.files[file] = f'path = "{state}"\n'
            root.environments.append(Environment(settings.format(name), path_from(root, state), file))

    if settings is not None:
        estate.environment_pattern = settings.format("*")


def path_from(root: Root, relative: str) -> str:
    return normpath(f"{root.folder}/{relative}")
