"""What a tenant and a job's host can be asked, and the JSON values that go to and from them."""
