"""Learn from the past rosters of made-up teams, fill in their drafts, and judge the results."""
