// Pins and atomic blocks on an AVR. BOARD_HEADER names the file with the chip's particulars.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <util/atomic.h>

#include BOARD_HEADER

#define ATOMIC ATOMIC_BLOCK(ATOMIC_RESTORESTATE)
#define SURVIVES_RESET __attribute__((section(".noinit")))
#define INLINE static inline __attribute__((always_inline))

// A port's three registers follow each other.
struct port {
    volatile uint8_t in, direction, out;
};

typedef struct {
    port_address_t address;
    uint8_t mask;
    uint8_t off;  // The pin's bit when it is off: 0, or the mask if it is active low.
} pin_t;

INLINE struct port *port_at(const pin_t *pin) { return (struct port *)(uintptr_t)pin->address; }

INLINE bool pin_read(const pin_t *pin) { return (port_at(pin)->in & pin->mask) != pin->off; }

// Writing to the input register toggles one pin in one instruction, so interrupts may stay on.
INLINE void pin_toggle(const pin_t *pin) { port_at(pin)->in = pin->mask; }

INLINE void pin_write(const pin_t *pin, bool on)
{
    if (((port_at(pin)->out & pin->mask) != pin->off) != on)
        pin_toggle(pin);
}
