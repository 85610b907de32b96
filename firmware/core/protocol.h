// The numbers of the serial protocol. PROTOCOL.md gives their meaning.
#pragma once

#define PROTOCOL_VERSION 2
#define TICKS_PER_MS 2000UL

// A board's pins.h adds the limits that depend on its memory.
enum limit {
    MAX_INPUTS = 16,
    MAX_MATRICES = 4,
    MAX_PICTURE_BYTES = 44,
    MAX_REFLEXES = 8,
    MAX_BATCH = 8,
};

enum { MEMORY_BYTES = 41, SEAL_BYTES = 6 };

#define MIN_PULSE_TICKS TICKS_PER_MS
#define MAX_INTERVAL_TICKS (30000 * TICKS_PER_MS)
#define MAX_ON_TICKS (1000000 * TICKS_PER_MS)
#define REST_TICKS (200 * TICKS_PER_MS)
#define LAPSE_TICKS (750 * TICKS_PER_MS)
#define ABANDON_TICKS (600000 * TICKS_PER_MS)
#define RESEND_TICKS (40 * TICKS_PER_MS)
#define QUIET_TICKS (5 * TICKS_PER_MS)
#define MIN_CONTACT_TICKS (TICKS_PER_MS / 10)
#define MAX_BOUNCE_TICKS TICKS_PER_MS
#define MAX_RELEASE_TICKS (20 * TICKS_PER_MS)

enum to_board {
    HELLO = 0x01,
    PROBE = 0x02,
    ACK = 0x03,
    RECALL = 0x04,
    STORE = 0x05,
    // Commands, which are numbered.
    ADD_INPUT = 0x10,
    ADD_OUTPUT = 0x11,
    ADD_LIGHT = 0x12,
    SET_CHAIN = 0x13,
    SET_MATRICES = 0x14,
    SET_LAMPS = 0x15,
    ADD_REFLEX = 0x16,
    ADD_AXIS = 0x17,
    SHOW = 0x20,
    PULSE = 0x21,
    CANCEL = 0x22,
    HANG = 0x23,
    TRAIN = 0x24,
    WATCH = 0x25,
};

enum to_host {
    GREETING = 0x81,
    STATUS = 0x82,
    MEMORY = 0x83,
    // Events, which are numbered.
    PRESSED = 0x90,
    SHOWN = 0x91,
    PULSED = 0x92,
    DONE = 0x93,
    REFUSED = 0x94,
    CUT = 0x95,
    LAPSED = 0x96,
    OVERFLOWED = 0x97,
    REJECTED = 0x98,
    SPIKED = 0x99,
    RELEASED = 0x9A,
    STARTED = 0x9B,
    ENDED = 0x9C,
    DENIED = 0x9D,
    MOVED = 0x9E,
    SAMPLED = 0x9F,
};

// What sets off a reflex. The first two and the last are added to an input's or output's index.
enum trigger {
    ON_PRESS = 0x00,
    ON_LIT_PRESS = 0x10,
    ON_PROMPT = 0x20,
    ON_REWARD = 0x21,
    ON_PULSE = 0x30,
};

enum role { PLAIN, STEADY, DISPENSER, SPEAKER };

// What follows the index and the ticks of an axis's events.
enum { MOVED_BYTES = 4, SAMPLED_BYTES = 4 + 2 * (MAX_BATCH - 1) };

#define ACTIVE_LOW 0x80
// Added to the index of a CUT that fell in a pulse, and not in a gap.
#define IN_PULSE 0x80
// Added to the index of an ENDED or a DENIED, to say why.
#define BY_LIMIT 0x80
#define BY_CUT 0x40
#define BY_CAP 0x20
// Stands for a channel of the converter in an ADD_AXIS.
#define WHEEL 0x80
// A MOVED's index has the axis in its low bits, and the WATCH's tag above them.
#define AXIS_BITS 2
