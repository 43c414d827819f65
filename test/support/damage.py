"""A Hypothesis strategy for damaged copies of a file."""

from hypothesis import strategies as st

_AWKWARD = [
    *(bytes([byte]) for byte in b"\0\t\n \"#$&'*,-.0:;=?[\\]`{|}~\xff"),
    *b"nan .inf 1e999 -1 null true [] {} <<: &a *a !!binary --- ${ $( .. / s3:// \\ud800".split(),
    b"9" * 5000,
    "\u0663\u2028\U0001f3c1".encode(),
]


@st.composite
def damaged(draw, clean):
    """`clean` with a few stretches removed, replaced, or copied from elsewhere in it."""
    content = bytearray(clean)
    for _ in range(draw(st.integers(1, 3))):
        start, source = (draw(st.integers(0, len(content))) for _ in range(2))
        length = draw(st.sampled_from([0, 1, 1, 2, 5, 20, len(content)]))
        copied = st.just(content[source : source + 30])
        patches = st.sampled_from(_AWKWARD) | st.binary(max_size=2) | copied
        content[start : start + length] = draw(patches)
    return bytes(content)
