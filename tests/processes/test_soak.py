import pytest

from tests.support.running.soak import CHANGES, Soak


@pytest.mark.parametrize("database_url", [None])
def test_three_outages_strand_nobody_and_write_nothing_twice(serve):
    """Meta's is too short for an alarm. `benchmarks/outages.py` has the long ones."""
    soak = Soak(serve(CHANGES, model=True, workers=2), gap=0.1)
    soak.run(seconds=3)
    endings, (billing, _, model) = soak.endings(), soak.outages
    assert endings["answered after pending"] and endings["with a person"]
    assert not endings["stranded"] and not soak.written_twice()
    assert "tool_failing" in billing.alarms and "model_failing" in model.alarms
    assert not soak.alarms()
