"""What every gate shares: findings, config, child processes, files and git."""
