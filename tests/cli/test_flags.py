import re
from pathlib import Path

import typer

import srdgene
from srdgene.cli import app


def test_no_layer_below_the_commands_spells_a_flag():
    commands = typer.main.get_command(app).commands.values()
    flags = {o for c in commands for p in c.params for o in p.opts if o.startswith("--")}
    assert "--genes-in" in flags
    pattern = re.compile(rf"(?<![\w-])({'|'.join(flags)})(?![\w-])")
    root = Path(srdgene.__file__).parent
    found = {
        f"{path.relative_to(root)}: {flag}"
        for path in root.rglob("*.py")
        if path.parent.name != "cli"
        for flag in pattern.findall(path.read_text(encoding="utf-8"))
    }
    assert not found
