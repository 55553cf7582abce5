"""The top-level `pcm` command, whose help lists the commands under two headings."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

# `pcm --help` shows only the commands that are listed here, in this order.
_HELP_SECTIONS = {
    "Commands for users": (
        *("run", "submit", "plan", "list", "status", "why", "logs", "events", "wait", "stop"),
        *("restart", "release", "open", "sweep", "pipeline", "schedules", "demo", "completion"),
        *("outputs", "download"),
        *("login", "logout", "whoami", "tokens", "secrets"),
    ),
    "Commands for operators": (
        *("init", "up", "serve", "doctor"),
        *("health", "top", "metrics", "platforms", "specs", "data"),
        *("users", "orgs", "scenes", "quota", "usage", "ledger", "webhooks", "audit"),
        *("prioritize", "abandon", "import"),
        *("export", "apply", "simulate", "db"),
    ),
}
# Typer's own allowance for the indent and the gap after a command's name.
_MARGINS = 6


class RootGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write the sections as plain text. Typer's help panels need Rich, which loads slowly."""
        name_width = max(map(len, self.commands))
        summary_width = formatter.width - _MARGINS - name_width
        for heading, names in _HELP_SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    (name.ljust(name_width), self.commands[name].get_short_help_str(summary_width))
                    for name in names
                )

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        command = super().get_command(ctx, cmd_name)
        # While completing, Typer would skip a mistyped command and offer every command after it.
        if command is None and ctx.resilient_parsing:
            return TyperCommand(cmd_name)
        return command
