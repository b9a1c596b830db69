"""The Python front end: programs are `async def` functions, and NumPy arrays are their memory."""
