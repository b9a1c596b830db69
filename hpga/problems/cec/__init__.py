"""The CEC2013 real-parameter suite, as the organisers' program computes it.

The functions are those of Liang, Qu, Suganthan and Hernández-Díaz (2013). The modules that need
Numba are reached only through `evaluation`, which is imported when a function is first called.
"""
