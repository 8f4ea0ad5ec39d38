"""Puyo by lists and flood fill: slow, and easy to check against the rules."""

from dataclasses import dataclass, field

from counterplay.envs.puyo.field import column_order

CHAIN_POWER = {
    "original": [0, 8, 16, 32, 64, 128, 256, 512] + [999] * 5,
    "tsu": [0, 8, 16] + [32 * link for link in range(1, 11)],
}
GROUP_BONUS = {4: 0, 5: 2, 6: 3, 7: 4, 8: 5, 9: 6, 10: 7}
PLACEMENTS = (  # each as (column, which puyo of the pair) in the order of landing
    [[(c, 0), (c + 1, 1)] for c in range(5)]
    + [[(c, 1), (c + 1, 0)] for c in range(5)]
    + [[(c, 0), (c, 1)] for c in range(6)]
    + [[(c, 1), (c, 0)] for c in range(6)]
)


def neighbours(x, y):
    return (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)


def resolve(columns, scoring):
    """Clear the columns in place, and return the chain's length and score."""
    links = score = 0
    while True:
        cells = {(x, y): p for x, column in enumerate(columns) for y, p in enumerate(column[:8])}
        groups, unseen = [], {cell for cell in cells if cells[cell] != "O"}
        while unseen:
            group = [unseen.pop()]
            for cell in group:
                for near in neighbours(*cell):
                    if near in unseen and cells[near] == cells[cell]:
                        unseen.remove(near)
                        group.append(near)
            if len(group) >= 4:
                groups.append(group)
        if not groups:
            return links, score
        gone = {cell for group in groups for cell in group}
        bonus = CHAIN_POWER[scoring][links] + [0, 3, 6, 12][len({cells[c] for c in gone}) - 1]
        bonus += sum(GROUP_BONUS.get(len(group), 10) for group in groups)
        links, score = links + 1, score + 10 * len(gone) * min(max(bonus, 1), 999)
        gone |= {near for cell in gone for near in neighbours(*cell) if cells.get(near) == "O"}
        for x, column in enumerate(columns):
            column[:] = [puyo for y, puyo in enumerate(column) if (x, y) not in gone]


@dataclass
class Player:
    columns: list = field(default_factory=lambda: [[] for _ in range(6)])
    placed: int = 0
    wait: int = 0
    ready: int = 0
    pending: int = 0
    remainder: int = 0
    has_bonus: bool = False

    def legal(self):
        if self.wait:
            return [22]
        room = [9 - len(column) for column in self.columns]
        return [
            action
            for action, ((a, _), (b, _)) in enumerate(PLACEMENTS)
            if (room[a] >= 2 if a == b else room[a] and room[b])
        ]

    def planes(self):
        """The field, in the bits of `envs.puyo.field`."""
        planes = dict.fromkeys("RGBYO", 0)
        for x, column in enumerate(self.columns):
            for y, puyo in enumerate(column):
                planes[puyo] |= 1 << 10 * x + y
        red, green, blue, yellow, nuisance = planes.values()
        return [green | yellow | nuisance, blue | yellow, red | green | blue | yellow]


def play_turn(players, actions, pairs, turn, scoring, offset=False, all_clear=False):
    """Play a turn in place, and return who is dead."""
    sides = list(zip(players, players[::-1], strict=True))
    sent = [0, 0]
    for seat, (me, action) in enumerate(zip(players, actions, strict=True)):
        if action == 22:
            me.wait -= 1
            continue
        for column, which in PLACEMENTS[action]:
            me.columns[column].append("RGBY"[divmod(pairs[me.placed], 4)[which]])
        me.placed += 1
        links, score = resolve(me.columns, scoring)
        me.wait = links + 1 if links else 0
        sent[seat], me.remainder = divmod(me.remainder + score, 70)
        if links:
            sent[seat] += 30 * me.has_bonus
            me.has_bonus = all_clear and not any(me.columns)
        while offset and sent[seat] and (me.ready or me.pending):
            sent[seat] -= 1
            if me.ready:
                me.ready -= 1
            else:
                me.pending -= 1
    while offset and all(sent):
        sent = [count - 1 for count in sent]
    for (_, you), count in zip(sides, sent, strict=True):
        you.pending += count
    for me in players:
        if not me.wait and me.ready:
            rows, extra = divmod(min(me.ready, 30), 6)
            for place in range(6):
                column = me.columns[column_order(turn) >> 3 * place & 7]
                landing = min(rows + (place < extra), 9 - len(column))
                column += "O" * landing
                me.ready -= landing
    for me, you in sides:
        if not me.wait:
            you.ready, you.pending = you.ready + you.pending, 0
    return [not me.wait and len(me.columns[2]) >= 8 for me in players]


def compare(game, seed, choice, columns=("", "")):
    """Play a game by both, from fields given as "RG,,B,,,". Returns the events that it had."""
    options = {name: game.options.get(name, False) for name in ("offset", "all_clear")}
    scoring = game.options.get("scoring", "original")
    players = [Player([list(c) for c in (side or ",,,,,").split(",")]) for side in columns]
    state, dead, turn, events = game.new_state(seed), [False, False], 0, set()
    record = state.record
    while not any(dead) and turn < 100:
        legal = [player.legal() for player in players]
        assert legal == [state.legal_actions(0), state.legal_actions(1)]
        actions, turn = [choice(each) for each in legal], turn + 1
        before = [(me.has_bonus, me.ready + me.pending) for me in players]
        dead = play_turn(players, actions, record["pairs"], turn, scoring, **options)
        state.step(*actions)
        record = state.record
        assert record["field"].tolist() == [player.planes() for player in players]
        for name in "placed", "wait", "ready", "pending":
            assert record[name].tolist() == [getattr(player, name) for player in players]
        assert record["remainder"].tolist() == [p.remainder + 2100 * p.has_bonus for p in players]
        for me, (had_bonus, coming) in zip(players, before, strict=True):
            if had_bonus and not me.has_bonus:
                events.add("bonus")
            if me.wait and me.ready + me.pending < coming:
                events.add("offset")
    assert state.is_terminal
    assert state.returns == (dead[1] - dead[0], dead[0] - dead[1])
    return events
