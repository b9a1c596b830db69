"""The programs that students start from. Each is copied whole, and runs on its own."""
