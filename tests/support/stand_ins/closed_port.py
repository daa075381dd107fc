"""An API that is down altogether."""

import threading

from tests.support.stand_ins.fake_services import _Handler, _Server


class ClosedPort:
    """Holds a loopback port, and refuses connections until it is opened to serve the world."""

    def __init__(self, world):
        self._server = _Server(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.server_bind()
        self._server.world, self._is_open = world, False
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"

    def open(self):
        self._server.server_activate()
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self._is_open = True

    def close(self):
        if self._is_open:
            self._server.shutdown()
        self._server.server_close()
