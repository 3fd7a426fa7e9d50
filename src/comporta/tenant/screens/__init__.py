"""What only the web app asks for."""
