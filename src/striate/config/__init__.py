"""From a user's settings to a checked study."""
