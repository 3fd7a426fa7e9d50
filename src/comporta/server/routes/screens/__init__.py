"""Routes that only the web app's screens use. They are not public, and may change in any release."""
