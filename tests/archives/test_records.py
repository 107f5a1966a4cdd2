"""Records out of a file's bytes, however those are packed or damaged."""

import gzip
import random
import zlib
from io import BytesIO

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2s_project.crawl.archive.records import NO_ARCHIVE, Capture, Damage, Passed, next_record
from t2s_project.crawl.archive.stream import Stream
from t2s_project.page.media import TRUNCATED
from t2s_project.store.records import pack_body
from tests.support.archives import capture

BODIES = [random.Random(n).randbytes(size).hex() for n, size in enumerate((9, 40_000, 300, 70, 5))]
PLAIN = [capture(f"/{n}", body, gzip=False) for n, body in enumerate(BODIES)]
ZIPPED = [gzip.compress(record, mtime=0) for record in PLAIN]
WHOLE = b"".join(PLAIN)
PACKINGS = {
    "by record": b"".join(ZIPPED),
    "plain": WHOLE,
    "as a whole": gzip.compress(WHOLE),
    "in blocks": b"".join(gzip.compress(WHOLE[n : n + 700]) for n in range(0, len(WHOLE), 700)),
}


def read(data, start=None):
    stream, found = Stream(BytesIO(data)), []
    if start:
        stream.go_to(start)
    while (record := next_record(stream)) is not None:
        found.append((record, stream.position))
    return found


def names(data):
    return "".join("!" if isinstance(r, Damage) else r.url[-1] for r, _ in read(data))


@pytest.mark.parametrize("packing", PACKINGS)
def test_reading_goes_on_from_any_position(packing):
    found = read(data := PACKINGS[packing])
    assert [record.body.decode() for record, _ in found] == BODIES
    for number, (_, position) in enumerate(found):
        assert [r.body.decode() for r, _ in read(data, position)] == BODIES[number + 1 :]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]


@pytest.mark.parametrize(
    "second",
    [
        flipped(ZIPPED[1], 30),
        flipped(ZIPPED[1], 20_000),
        flipped(ZIPPED[1], len(ZIPPED[1]) - 6),  # its checksum
        ZIPPED[1][:500],
        b"no gzip at all",
        gzip.compress(PLAIN[1][:900]),
        gzip.compress(b"junk" + PLAIN[1][4:]),
    ],
    ids=["start", "middle", "checksum", "cut", "junk", "short", "header"],
)
def test_a_damaged_member_costs_one_record(second):
    data = b"".join([ZIPPED[0], second, *ZIPPED[2:]])
    assert names(data) == "0!234"
    (damage, after) = read(data)[1]
    assert damage.offset == len(ZIPPED[0])
    assert [r.url[-1] for r, _ in read(data, after)] == ["2", "3", "4"]


@pytest.mark.parametrize("change", [-50, 120, 10**7])
def test_a_wrong_length_costs_one_record(change):
    length = len(PLAIN[2].partition(b"\r\n\r\n")[2]) - 4
    wrong = PLAIN[2].replace(b"Length: %d" % length, b"Length: %d" % (length + change))
    assert names(b"".join([*PLAIN[:2], wrong, *PLAIN[3:]])) == "01!34"


def test_a_cut_file_gives_what_it_has_and_another_kind_of_file_nothing():
    assert {names(data[:-30]) for data in PACKINGS.values()} == {"0123!"}
    assert [r.why for r, _ in read(b"Dear diary\n" * 9)] == [NO_ARCHIVE]


@given(st.sampled_from(sorted(PACKINGS)), st.integers(0, 10**6), st.integers(0, 3000), st.binary())
def test_any_damage_ends_without_an_error(packing, at, lost, junk):
    at %= len(data := PACKINGS[packing])
    found = read(data[:at] + junk + data[at + lost :])
    if packing == "by record":
        assert {r.body.decode() for r, _ in found if isinstance(r, Capture)} <= set(BODIES)
    assert len(found) < 12


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:7], body[7:], b""))


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("br", brotli.compress),
        ("zstd", pack_body),
        ("gzip", bytes),  # decoded, under its old headers
    ],
)
@pytest.mark.parametrize("transfer", [chunked, bytes])
def test_payloads_are_decoded(encoding, encode, transfer):
    body = b"<p>Owls hunt at night.</p>" * 9
    headers = [("Content-Encoding", encoding), ("Transfer-Encoding", "chunked")]
    [(found, _)] = read(capture("/", transfer(encode(body)), headers=headers))
    assert (found.body, found.headers) == (body, {"content-type": "text/html"})


def test_a_bomb_a_revisit_and_a_truncated_record():
    bomb = capture("/", gzip.compress(bytes(2**26), 1), headers=[("Content-Encoding", "gzip")])
    signals = [("ETag", "1"), ("X-Robots-Tag", "noai"), ("X-Robots-Tag", "noarchive")]
    cut = capture("/", "<p>Owls", headers=[*signals, ("Set-Cookie", "a")], Truncated="length")
    found = [r for r, _ in read(bomb + capture("/", "", kind="revisit") + cut)]
    assert [r.why for r in found if isinstance(r, Passed)] == ["too large", "revisit records"]
    assert found[2].headers == {
        "content-type": "text/html",
        "x-robots-tag": "noai\nnoarchive",
        TRUNCATED: "the archive has only its start (length)",
    }


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_arc(pack):
    def record(url, block):
        return pack(b"%s 10.0.0.1 20050301120000 text/html %d\n%s\n" % (url, len(block), block))

    data = record(b"filedesc://a.arc", b"1 0 Alexa\nURL IP-address Archive-date\n")
    data += record(b"http://a.example/", b"HTTP/1.0 200 OK\r\nServer: x\r\n\r\nOwls")
    assert read(data)[1][0] == Capture("http://a.example/", {"server": "x"}, b"Owls", 1109678400)
