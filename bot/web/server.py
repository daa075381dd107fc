"""`python -m bot.web.server APP ADDRESS`: gunicorn, with no working folder on the import path."""

import sys
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.util import import_app

from config import gunicorn as defaults


class Server(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        for name, value in {**vars(defaults), "bind": sys.argv[2]}.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Any:
        return import_app(sys.argv[1])


if __name__ == "__main__":
    Server().run()
