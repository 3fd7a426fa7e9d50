"""The Tenant and JobHost protocols and the JSON values that cross them."""
