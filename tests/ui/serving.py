"""A real server on the loopback address, and a client that records all that it is told."""

import contextlib
import http.client
import json
import socket
import threading

from counterplay.ui.menu import Menu
from counterplay.ui.rooms import Rooms
from counterplay.ui.server import LOOPBACK, server_for

SPOT = {"board": "Ks Th 7s 4d 2c", "first": "AA,65s", "second": "QQ", "pot": "100", "stack": "100"}
SPOT |= {"flop": "100%", "turn": "100%", "river": "100%", "raises": "allin"}


@contextlib.contextmanager
def served(games=(), agents=None):
    rooms = Rooms(Menu(games, agents or {}, memory=1024))
    with socket.create_server((LOOPBACK, 0)) as listener:
        server = server_for(rooms, listener)
        thread = threading.Thread(target=server.run, args=[[listener]])
        client = Client(listener.getsockname()[1], rooms)
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()
            rooms.close_all()


class Client:
    def __init__(self, port, rooms):
        self.port = port
        self.rooms = rooms
        self.address = f"http://{LOOPBACK}:{port}/"
        self.heard = []

    def request(self, method, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.port)) as connection:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, named)
            response = connection.getresponse()
            content = response.read()
        self.heard.append(content.decode(errors="replace"))
        return response.status, content

    def ask(self, method, path, body=None):
        status, content = self.request(method, path, body)
        assert status == 200, content
        return json.loads(content)

    def settled(self, room, until=lambda room: False):
        while room["activity"] and not until(room):
            room = self.ask("GET", f"/api/rooms/{room['id']}?after={room['version']}")
        return room

    def new(self, kind, **fields):
        return self.settled(self.ask("POST", f"/api/new/{kind}", json.dumps(fields)))

    def upload(self, kind, name, content):
        return self.settled(self.ask("POST", f"/api/upload/{kind}?name={name}", content))

    def start(self, room, verb, **fields):
        return self.ask("POST", f"/api/rooms/{room['id']}/{verb}", json.dumps(fields))

    def do(self, room, verb, **fields):
        return self.settled(self.start(room, verb, **fields))

    def download(self, room):
        status, content = self.request("GET", f"/api/rooms/{room['id']}/file")
        assert status == 200, content
        return content
