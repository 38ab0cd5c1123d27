"""Takes a trace file apart and forges chunks, after src/format/layout.h."""

import ctypes
import struct
from collections import namedtuple

HEADER_BYTES = 4096
MAJOR_OFFSET, MINOR_OFFSET, COMMITTED_OFFSET, ENDING_OFFSET = 8, 10, 16, 32
INDEX_OFFSET = 1936
STATE_BYTES = 128
MAGIC = 0x4b434cc4
PROCESS, MODULE, FUNCTIONS, RING, EVENTS, NOTE = range(1, 7)
SWITCH, COUNTERS, PROFILE, SWITCH_LOG_COPY, CLOCK_JUMP = 8, 10, 12, 18, 19
LIST, INDEX = 20, 21

FRAMING = struct.Struct("<6I")
EVENTS_RECORD = struct.Struct("<II16s4Q4I")
Events = namedtuple("Events", "serial tid name sequence events_before ticks ns "
                              "slot_count event_count checkpoint_count reserved")
ProfileState = namedtuple("ProfileState", "journal_offset journal_bytes generation ring")


class Chunk(namedtuple("Chunk", "offset end type payload")):
    @property
    def events(self):
        return Events._make(EVENTS_RECORD.unpack_from(self.payload))

    def payload_with(self, **fields):
        record = EVENTS_RECORD.pack(*self.events._replace(**fields))
        return record + self.payload[len(record):]


xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
xxh64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
xxh64.restype = ctypes.c_uint64


def checksum(data):
    return xxh64(data, len(data), 0) & 0xffffffff


def committed_bytes(data):
    return struct.unpack_from("<Q", data, COMMITTED_OFFSET)[0]


def split(data, only=None):
    """The chunks of a sound trace: all, or those of one type."""
    found, offset = [], HEADER_BYTES
    while offset < committed_bytes(data):
        _, chunk_type, payload_bytes, mapped_bytes, _, _ = FRAMING.unpack_from(data, offset)
        start = offset + FRAMING.size
        end = (start + payload_bytes + mapped_bytes + 7) // 8 * 8
        found.append(Chunk(offset, end, chunk_type, data[start:start + payload_bytes]))
        offset = end
    return [chunk for chunk in found if only in (None, chunk.type)]


def profile_state(data, chunk):
    offset, content_bytes = struct.unpack("<2Q", chunk.payload)
    journal_bytes, generation, ring = struct.unpack_from("<IIQ", data, offset)
    return ProfileState(offset + STATE_BYTES + generation % 2 * content_bytes // 2, journal_bytes,
                        generation, ring)


def seal(chunk_type, payload, payload_bytes=None, mapped_bytes=0):
    """A chunk with valid checksums, whatever sizes it claims."""
    fields = struct.pack("<5I", MAGIC, chunk_type, payload_bytes or len(payload), mapped_bytes,
                         checksum(payload))
    return fields + struct.pack("<I", checksum(fields)) + payload + bytes(-len(payload) % 8)


def overwrite(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement):]


def append(data, *sealed):
    data += bytes(-len(data) % 8) + b"".join(sealed)
    return overwrite(data, COMMITTED_OFFSET, struct.pack("<Q", len(data)))


def sampling(data):
    """The header's number of samples and their ticks, and the same of its gaps."""
    return struct.unpack_from("<4Q", data, 1944)


def index_offset(data):
    return struct.unpack_from("<Q", data, INDEX_OFFSET)[0]


def with_index_at(data, offset):
    """With an offset of 0, a reader scans the whole file."""
    return overwrite(data, INDEX_OFFSET, struct.pack("<Q", offset))


def flip(data, offset):
    return overwrite(data, offset, bytes([data[offset] ^ 0x10]))


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def stored_block(content):
    return varint(0) + varint(len(content)) * 2 + content


def packed_slots(slots):
    """The four blocks for pairs of a value and a tag, all in the long forms."""
    keys, steps, last_value, last_tag = b"", b"", 0, 0
    for value, tag in slots:
        keys += struct.pack("<Q", (tag - (last_tag >> 32 << 32)) % 2**64)
        difference = (value - last_value) % 2**64
        steps += varint(difference >> 8 | (difference & 0xff) << 56)
        last_value, last_tag = value, tag
    return b"".join(map(stored_block, [bytes(4 * len(slots)), keys, b"\xff" * len(slots), steps]))
