"""Reading and changing resources, and the rules for a change."""
