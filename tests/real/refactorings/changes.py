"""The changes that people make to a root, with the right `moved` and `removed` blocks, wrong ones, or none."""

from .layout import Block, Builder, Module, Style


def moved(source: str, destination: str) -> str:
    return f"moved {{\n  from = {source}\n  to   = {destination}\n}}\n"


class Refactoring:
    def __init__(self, builder: Builder, root: Module, release: str) -> None:
        self.builder = builder
        self.random = builder.random
        self.root = root
        self.has_removed_blocks = release != "1.5.7"
        self.has_enabled = release.startswith("tofu")

    def make(self) -> None:
        changes = [self.rename, self.repeat, self.resize, self.delete, self.push, self.pull, self.merge, self.flag]
        for change in self.random.choices(
            [*changes, self.stray], [5, 5, 3, 3, 3, 3, 1, 1, 1], k=self.random.randint(1, 4)
        ):
            module = self.random.choice([module for module in self.root.tree() if module.blocks] or [None])
            if module:
                change(module, self.random.choice(module.blocks))

    def sometimes(self) -> bool:
        return self.random.random() < 0.5

    def announce(self, module: Module, source: str, destination: str) -> None:
        """Adds the right block, a chain of two, one with a typo, or none."""
        step = source.rsplit(".", 1)[0] + "." + self.builder.name()
        options = [
            [moved(source, destination)],
            [moved(step, destination), moved(source, step)],
            [moved(source, step)],
            [],
        ]
        module.statements += self.random.choices(options, [4, 1, 1, 5])[0]

    def rename(self, module: Module, block: Block) -> None:
        old = block.address
        block.name = self.builder.name()
        self.announce(module, old, block.address)
        if self.random.random() < 0.3:
            self.repeat(module, block)

    def repeat(self, module: Module, block: Block) -> None:
        old = block.instances()
        block.repeats = self.random.choice([kind for kind in (None, "count", "for_each") if kind != block.repeats])
        block.lifecycle = ""
        if self.sometimes():
            self.random.shuffle(block.keys)
        if self.sometimes():
            module.statements += [moved(old[key], new) for key, new in block.instances().items() if key in old]

    def resize(self, _: Module, block: Block) -> None:
        block.keys = self.builder.keys() if self.sometimes() else block.keys[:-1]
        block.style = self.random.choice(list(Style))

    def delete(self, module: Module, block: Block) -> None:
        module.blocks.remove(block)
        if self.has_removed_blocks and self.sometimes():
            lifecycle = self.random.choice(["", "lifecycle { destroy = false }", "lifecycle { destroy = true }"])
            module.statements.append(f"removed {{\n  from = {block.address}\n  {lifecycle}\n}}\n")
        elif self.sometimes():
            module.blocks.append(self.builder.block(self.builder.module(depth=2) if block.module else None))

    def push(self, module: Module, block: Block) -> None:
        """Moves a block into a called module, which may be new."""
        calls = [other for other in module.blocks if other.module and other is not block]
        if not calls or self.sometimes():
            calls = [self.builder.block(self.builder.module(depth=2))]
            module.blocks += calls

        call = self.random.choice(calls)
        assert call.module
        module.blocks.remove(block)
        call.module.blocks.append(block)
        for instance in list(call.instances().values())[:1]:
            self.announce(module, block.address, f"{instance}.{block.address}")

    def pull(self, module: Module, call: Block) -> None:
        """Moves a block out of a called module."""
        if call.module and call.module.blocks:
            block = call.module.blocks.pop()
            module.blocks.append(block)
            for instance in list(call.instances().values())[:1]:
                self.announce(module, f"{instance}.{block.address}", block.address)

    def merge(self, module: Module, block: Block) -> None:
        """Moves a block to an address that is taken."""
        others = [other for other in module.blocks if other is not block and bool(other.module) == bool(block.module)]
        if others:
            module.blocks.remove(block)
            module.statements.append(moved(block.address, self.random.choice(others).address))

    def flag(self, module: Module, block: Block) -> None:
        if self.has_enabled and not block.repeats:
            block.lifecycle = "enabled = false"
        elif not block.module:
            block.lifecycle = "prevent_destroy = true"
            self.resize(module, block)

    def stray(self, module: Module, block: Block) -> None:
        """Adds a move between two addresses of one block, which is often invalid."""
        addresses = [block.address, f"{block.address}[0]", f"{block.address}[2]", f'{block.address}["a"]']
        module.statements.append(moved(self.random.choice(addresses), self.random.choice(addresses)))
