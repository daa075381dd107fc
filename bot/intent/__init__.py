"""What a customer's words ask for."""
