"""The algorithms, each a list of steps that both engines follow.

Each has a folder of three files: plan.py, algorithm.py and loops.py. Start with
cellular/algorithm.py. The files beside this one are what they share, and
hpga/settings/algorithms.py registers them.
"""
