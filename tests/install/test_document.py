import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass.errors import UserError
from runglass.install.document import Document

VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.text('a"\\/*,]}é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("abcd"), VALUES)


@pytest.fixture
def document(tmp_path):
    def saved(text, comments=True):
        (tmp_path / "settings.json").write_bytes(text.encode() if isinstance(text, str) else text)
        return Document(tmp_path / "settings.json", comments)

    return saved


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]), st.sampled_from(["\n", "\r\n", " // note\n"]))
def test_any_value_can_be_written_over_any_other(document, old, new, indent, ending):
    edited = document(json.dumps(old, indent=indent).replace("\n", ending)).with_value(new)
    assert document(edited).value == new


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"a":1.50,"list":[1e3],"b":"\\u00e9é"}',
        '\ufeff{\r\n\t"list": [\r\n\t\t1\r\n\t]\r\n}\r\n',
        '\n\n{\n    "list": [],\n\n    "url": "http://x/*y*/"\n}',
        '// top\n{\n  /* why */ "list": [1 /* one */], // list\n  "a": 1 // last\n}\n',
        "{\n  // nothing yet\n}\n",
    ],
)
def test_adding_and_taking_out_again_restores_every_byte(document, text):
    old = document(text).value
    new = {
        **old,
        "hooks": {"Stop": [{"a": 1}]},
        **({"list": [*old["list"], {"b": 2}]} if "list" in old else {}),
    }
    edited = document(text).with_value(new)
    assert document(edited).value == new
    assert document(edited).with_value(old) == text


def test_new_lines_follow_the_files_habits(document):
    edited = document('{\r\n\t"a": 1 // why\r\n}').with_value({"a": 1, "b": [2]})
    assert edited == '{\r\n\t"a": 1, // why\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1,\n}', r"line [23]"),
        ('{\n// no\n"a": 1}', "line 2"),
        ("[]", "one JSON object"),
        ('{"a": NaN}', "NaN"),
        ("{}".encode("utf-16"), "UTF-8"),
        pytest.param('{"a":' * 100_000, "recursion", id="deep"),
        pytest.param(" " * 5_000_000, "4 MB", id="huge"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(document, content, cause):
    with pytest.raises(UserError, match=cause):
        document(content, comments=False)


def test_a_key_that_stands_twice_is_refused_where_it_would_be_edited(document):
    with pytest.raises(UserError, match='line 2: "hooks" stands there a second time'):
        document('{"hooks": {},\n"hooks": {}}').with_value({"hooks": {"Stop": []}})
