"""From C to the instruction set: clang, a back end of our own, the headers and the library."""
