"""Games that a person plays or steps through, in the terminal and in the browser alike.

words.py       moves as people say them, such as "check" and "raise 300"
sitting.py     a person's games against an agent, with undo and a running score
advice.py      what an agent would play, and what each move is worth
recording.py   a game from a file, position by position
"""
