"""The agentrun bot: receives runs, has them diagnosed, and tells Slack."""
