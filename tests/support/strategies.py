"""Values for property tests."""

from hypothesis import strategies as st

texts = st.text(
    st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from('"\\{}%/?#&=.')
)
numbers = st.integers(-(10**30), 10**30) | st.decimals(-(10**20), 10**20, places=4)
data = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
