"""Masks credentials in a prompt that the user chose to keep. It knows shapes, so it can miss one."""

import re

MASK = "[secret]"

# Every pattern starts at the edge of a word or repeats a bounded number of times: the time is linear.
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,60}-----|\Z)", re.S
)
_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        (?:sk|pk|rk)[-_][\w-]{16,}
      | (?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|whsec_
          |xox[a-z]-|xapp-|AIza|ya29\.|SG\.|dop_v1_)[\w.-]{10,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*
    )""",
    re.X | re.A,
)
# Group 1 says what follows, and stays.
_LABELLED = re.compile(
    r"""(
        \b(?:bearer|authorization["']?:\ ?["']?(?:bearer|basic|token))\ +(?=[\w.~+/=-]{8})
      | hooks\.slack\.com/services/ | discord(?:app)?\.com/api/webhooks/
      | (?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|_key|_pass
          | (?:api|access|private|secret|account)[\ -]?key)
        (?:["']?[\ \t]{0,8}(?:=>|:=|[:=])[\ \t]{0,8})
      | \b(?:password|passphrase|secret|token|api\ key)\ is\ (?=["']|\S{0,40}[\d_!@\#$%])
      | --(?:password|token|secret|api-key)\ +(?!-)
      | \bcurl\ [^\n]{0,200}?(?:-u|--user)\ [^\s:]{1,200}:
    )(?:"[^"\n]{1,500}"|'[^'\n]{1,500}'|(?:bearer\ +)?\S+)""",
    re.X | re.I,
)
_IN_URL = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)")
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_=-]{32,}")


def mask(text: str) -> str:
    text = _KEY_BLOCK.sub(MASK, text)
    text = _IN_URL.sub(rf"\1{MASK}", text)
    text = _LABELLED.sub(rf"\1{MASK}", text)
    text = _TOKEN.sub(MASK, text)
    return _LONG_WORD.sub(lambda found: MASK if _looks_random(found[0]) else found[0], text)


def _looks_random(word: str) -> bool:
    """Mixed case and digits that keep changing, unlike in a path, a name or a commit's hash."""
    kinds = [0 if c.isdigit() else 1 if c.isupper() else 2 for c in word if c.isalnum()]
    changes = sum(kinds[i] != kinds[i - 1] for i in range(1, len(kinds)))
    return len(set(kinds)) == 3 and changes > 0.4 * len(kinds)
