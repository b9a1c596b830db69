"""Reading a trace file, and holding it to the rules by which Perfetto draws one."""

import json
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise


class Trace:
    def __init__(self, path):
        def refuse(word):
            raise AssertionError(f"{word} is not JSON")

        content = json.loads(path.read_text(encoding="ascii"), parse_constant=refuse)
        assert content["format_version"] == 1
        self.about, self.events = content["otherData"], content["traceEvents"]
        labels = [each for each in self.events if each["ph"] == "M"]
        named = [each for each in labels if each["name"] == "thread_name"]
        names = {(each["pid"], each["tid"]): each["args"]["name"] for each in named}
        pids = {each["pid"] for each in labels if each["name"] == "process_name"}
        assert len(named) == len({tid for _, tid in names} - pids)
        assert {pid for pid, _ in names} == pids
        self._tracks, ends = defaultdict(list), defaultdict(dict)
        for each in self.events:
            if each["ph"] in "XBEsf":
                each["track"] = names[each["pid"], each["tid"]]
            if each["ph"] == "X":
                self._tracks[each["tid"]].append(each)
            elif each["ph"] in "sf":
                assert ends[each["id"]].setdefault(each["ph"], each) is each
        for track in self._tracks.values():
            track.sort(key=lambda each: (each["ts"], each["dur"]))
            assert all(each["dur"] >= 0 for each in track)
            assert all(one["ts"] + one["dur"] <= two["ts"] for one, two in pairwise(track))
        assert all(end["s"]["ts"] <= end["f"]["ts"] for end in ends.values())
        self.arrows = [(self._around(end["s"]), self._around(end["f"])) for end in ends.values()]
        self._phases = self._nested()

    def phases(self, track):
        """The name, start and end of each phase of a core, and the names of the slices in it."""
        return self._phases[track]

    def slices(self, track=None, cat=None):
        every = (each for slices in self._tracks.values() for each in slices)
        return [
            each for each in every if track in (None, each["track"]) and cat in (None, each["cat"])
        ]

    def cores(self):
        return {each["track"] for each in self.slices() if "phase" in each["args"]}

    def source_line(self, at):
        file, _, line = at.rpartition(":")
        return self.about["sources"][file]["text"].splitlines()[int(line) - 1].strip()

    def _nested(self):
        """A phase must come before its slices in the file, and they must fill it."""
        phases, begun = defaultdict(list), {}
        for each in self.events:
            if each["ph"] == "B":
                assert each["track"] not in begun
                begun[each["track"]] = [each]
            elif each["ph"] == "X" and each["dur"] and each["track"] in begun:
                begun[each["track"]].append(each)
            elif each["ph"] == "E":
                begin, *inner = begun.pop(each["track"])
                assert {one["args"]["phase"] for one in inner} == {begin["name"]} == {each["name"]}
                edges = [begin["ts"], *(one["ts"] + one["dur"] for one in inner)]
                assert edges == [one["ts"] for one in (*inner, each)]
                names = [one["name"] for one in inner]
                phases[each["track"]].append((each["name"], begin["ts"], each["ts"], names))
        assert not begun
        return phases

    def _around(self, end):
        track = self._tracks[end["tid"]]
        found = track[bisect_right(track, end["ts"], key=lambda each: each["ts"]) - 1]
        assert found["ts"] < end["ts"] < found["ts"] + found["dur"]
        return found
