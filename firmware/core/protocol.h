// The numbers of the serial protocol. PROTOCOL.md gives their meaning.
#pragma once

#define PROTOCOL_VERSION 2
#define TICKS_PER_MS 2000UL

enum limit {
    MAX_INPUTS = 16,
    MAX_OUTPUTS = 6,
    MAX_PLAIN_LIGHTS = 32,
    MAX_MATRICES = 4,
    MAX_PICTURE_BYTES = 44,
    MAX_REFLEXES = 8,
};

enum { MEMORY_BYTES = 41, SEAL_BYTES = 6 };

#define MIN_PULSE_TICKS TICKS_PER_MS
#define MAX_INTERVAL_TICKS (30000 * TICKS_PER_MS)
#define LAPSE_TICKS (750 * TICKS_PER_MS)
#define ABANDON_TICKS (600000 * TICKS_PER_MS)
#define RESEND_TICKS (40 * TICKS_PER_MS)
#define QUIET_TICKS (5 * TICKS_PER_MS)
#define MIN_CONTACT_TICKS (TICKS_PER_MS / 10)
#define MAX_BOUNCE_TICKS TICKS_PER_MS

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
    SHOW = 0x20,
    PULSE = 0x21,
    CANCEL = 0x22,
    HANG = 0x23,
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
};

// What sets off a reflex. The first two and the last are added to an input's or output's index.
enum trigger { ON_PRESS = 0x00, ON_LIT_PRESS = 0x10, ON_PROMPT = 0x20, ON_PULSE = 0x30 };

#define ACTIVE_LOW 0x80
// Added to the index of a CUT that fell in a pulse, and not in a gap.
#define IN_PULSE 0x80
