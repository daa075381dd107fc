"""talcual: a business's own APIs on WhatsApp."""
