"""The front end for C and assembly: what their programs call, and the cores that run them."""
