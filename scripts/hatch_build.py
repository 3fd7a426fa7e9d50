"""Has every build of the package hold the web app, where Node.js is there to make it."""

from pathlib import Path
from runpy import run_path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebApp(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        if reason := run_path(str(Path(self.root, "scripts", "web.py")))["build"]():
            self.app.display_warning(reason)
