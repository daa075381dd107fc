"""Private chats with a Telegram bot."""
