"""What a user asks for: options, settings, the plan that workers share, and the topic."""
