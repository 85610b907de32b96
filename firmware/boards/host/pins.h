// Pins on a desktop computer, where the core runs under sanitizers. Nothing interrupts it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ATOMIC
#define SURVIVES_RESET
#define INLINE static inline

typedef struct {
    uint8_t number;
} pin_t;

bool pin_read(const pin_t *pin);
void pin_write(const pin_t *pin, bool on);
void pin_toggle(const pin_t *pin);
