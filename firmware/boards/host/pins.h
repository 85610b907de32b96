// Pins on a desktop computer, where the core runs under sanitizers. Nothing interrupts it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ATOMIC
#define SURVIVES_RESET
#define INLINE static inline

#define MAX_OUTPUTS 8
#define MAX_PLAIN_LIGHTS 32
#define MAX_AXES 3
#define QUEUE_EVENTS 32

typedef struct {
    uint8_t number;
} pin_t;

bool pin_read(const pin_t *pin);
void pin_write(const pin_t *pin, bool on);
void pin_toggle(const pin_t *pin);
