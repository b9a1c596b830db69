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
        named = [each for each in self.events if each["name"] == "thread_name"]
        names = {(each["pid"], each["tid"]): each["args"]["name"] for each in named}
        pids = {each["pid"] for each in self.events if each["name"] == "process_name"}
        assert len(named) == len({tid for _, tid in names} - pids)
        assert {pid for pid, _ in names} == pids
        self._tracks, ends = defaultdict(list), defaultdict(dict)
        for each in self.events:
            if each["ph"] in "Xsf":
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

    def _around(self, end):
        track = self._tracks[end["tid"]]
        found = track[bisect_right(track, end["ts"], key=lambda each: each["ts"]) - 1]
        assert found["ts"] < end["ts"] < found["ts"] + found["dur"]
        return found
