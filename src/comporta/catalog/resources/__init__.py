"""Resources and their earlier versions."""
