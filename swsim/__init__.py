"""A timing simulator of the Sunway SW26010 many-core processor."""
