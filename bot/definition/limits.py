"""What an integration may use up."""

from bot.definition.fields import Part


class Limits(Part):
    pass
