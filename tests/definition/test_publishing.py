import pytest

from bot.definition.versions import loading
from bot.definition.versions.publish import PublishedFromConsole, publish
from tests.support.businesses import sample


def test_a_file_does_not_replace_the_consoles_version_unless_forced(talcual, world):
    talcual.publish("tools: {saldo: {reply: de la consola}}", source="console")
    data = sample.document(world)

    def apply(**how):
        arguments = (talcual.services.vault, data, loading.checked(data))
        return talcual.database.write(publish, *arguments, source="file", author="test", **how)

    with pytest.raises(PublishedFromConsole):
        apply()
    assert apply(only_if_file_changed=True).version == 2
    assert talcual.customer().say("saldo") == ["de la consola"]
    assert apply(force=True).version == 3
