"""Why a URL gave no page: words for the user, and a code that the program goes by."""

from typing import Literal, Self

# failed     a refresh tries it again
# final      only `t2s retry` does
# objection  the scope, an exclusion, the depth or the address guard has kept it out
# acts       it would do something under a login
# method     the same, but only by the link's method, so a plain link to it undoes that
Code = Literal["failed", "final", "objection", "acts", "method"]


class Reason(str):
    """Any other message has the code "failed". msgspec encodes only its `str`."""

    code: Code

    def __new__(cls, text: str, code: Code = "failed") -> Self:
        reason = super().__new__(cls, text)
        reason.code = code
        return reason


def code_of(reason: str) -> Code:
    return reason.code if isinstance(reason, Reason) else "failed"
