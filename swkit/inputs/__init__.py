"""What people type: settings, TOML files, spreadsheets, and numbers with units."""
