"""The page on which a person plays, watches and studies. It needs the extra `ui`.

A browser tab holds one `Room`. The page asks it to do something, which it does on a thread of its
own, and then draws each snapshot that the room publishes. The page's scripts know no rules.

    server.py   starting and stopping          menu.py     what the page may name
    app.py      the addresses                  fields.py   errors that belong beside a field
    guard.py    who may ask                    scenes.py   positions, as the page draws them
    rooms.py    what all rooms share           saving.py   games as files
    bodies.py   reading requests               play.py, watch.py, study.py   the kinds of room
    static/     the page, with a script for each kind of room, and one for each board
"""

from counterplay.ui.server import serve

__all__ = ["serve"]
