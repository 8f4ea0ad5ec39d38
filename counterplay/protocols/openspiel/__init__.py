"""Playing with OpenSpiel, whose public face is `counterplay.openspiel`.

dictionary.py   the same games, states and actions in both libraries
theirs.py       OpenSpiel's policies and bots as our agents
ours.py         our agents as OpenSpiel's policies
"""

from importlib.util import find_spec

if not find_spec("pyspiel"):
    raise ValueError("this needs OpenSpiel: pip install open-spiel")
