"""The programs that students start from. Each is copied whole, with any host or driver."""
