// What the board knows of its box with no host: who it is, and each output's off level.
// It is stored twice, each copy with a CRC, so a write that is cut short leaves the old or the new.
#include <string.h>

#include "core.h"

enum { COPIES = 2, COPY_BYTES = MEMORY_BYTES + CRC_BYTES };
enum { ID_BYTES = 4, PINS_AT = ID_BYTES, PINS = 8 };
_Static_assert(MEMORY_ADDRESS + COPIES * COPY_BYTES <= LOG_ADDRESS, "The copies overlap the log");

static uint8_t seal[SEAL_BYTES];

const uint8_t *memory_seal(void) { return seal; }

// `copy` needs CRC_BYTES to spare at its end.
bool memory_read(uint8_t *copy)
{
    for (uint8_t number = 0; number < COPIES; number++) {
        for (uint8_t i = 0; i < COPY_BYTES; i++)
            copy[i] = board_recall(MEMORY_ADDRESS + number * COPY_BYTES + i);
        if (crc16(copy, MEMORY_BYTES) == get16(copy + MEMORY_BYTES))
            return true;
    }
    return false;
}

// `scratch` has room for a copy.
void memory_apply(uint8_t *scratch)
{
    if (!memory_read(scratch))
        return;
    for (uint8_t i = 0; i < PINS; i++) {
        pin_t pin;
        board_output(&pin, scratch[PINS_AT + i]);  // An unused place names no pin.
    }
    memcpy(seal, scratch, ID_BYTES);
    memcpy(seal + ID_BYTES, scratch + MEMORY_BYTES, CRC_BYTES);
}

// `copy` needs CRC_BYTES to spare at its end.
void memory_write(uint8_t *copy)
{
    // Until now the store may have been another program's.
    if (!get32(seal))
        cap_erase();
    put16(copy + MEMORY_BYTES, crc16(copy, MEMORY_BYTES));
    for (uint8_t number = 0; number < COPIES; number++)
        for (uint8_t i = 0; i < COPY_BYTES; i++)
            board_store(MEMORY_ADDRESS + number * COPY_BYTES + i, copy[i]);
    memory_apply(copy);
}
