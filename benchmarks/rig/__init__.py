"""A stand-in for WhatsApp, a billing API and a model, which drives a service from outside."""
