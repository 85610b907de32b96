// The portable core. Each group of functions below is one file.
#pragma once

#include "board.h"
#include "protocol.h"

// Not inlined, so that its variables and registers cost the stack nothing until it is called.
#define APART __attribute__((noinline))

// Differences are taken modulo 2^32, so that the clock's wrap changes nothing.
static inline bool is_due(ticks_t when, ticks_t now) { return (int32_t)(now - when) >= 0; }

static inline ticks_t clock_now(void)
{
    ticks_t now;
    ATOMIC { now = board_now(); }
    return now;
}

static inline uint16_t get16(const uint8_t *at) { return at[0] | (uint16_t)at[1] << 8; }
static inline uint32_t get32(const uint8_t *at) { return get16(at) | (uint32_t)get16(at + 2) << 16; }

static inline void put16(uint8_t *at, uint16_t value)
{
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
}

static inline void put32(uint8_t *at, uint32_t value)
{
    put16(at, (uint16_t)value);
    put16(at + 2, (uint16_t)(value >> 16));
}

// core.c: a board calls core_start once, then core_poll when woken and at least every 50 ms.
void core_start(void);
void core_poll(void);
void core_heard_host(void);
bool core_is_attended(void);
void core_forget_rig(void);

// packet.c
enum { HEADER_BYTES = 3, CRC_BYTES = 2, FRAMING_BYTES = CRC_BYTES + 2 };
enum { MAX_PACKET_BYTES = HEADER_BYTES + 2 + MAX_PICTURE_BYTES };
enum { PACKET_INCOMPLETE = 0, PACKET_DAMAGED = -1 };
struct decoder {
    uint8_t length;
    uint8_t bytes[MAX_PACKET_BYTES + CRC_BYTES + 1];
};
uint16_t crc16(const uint8_t *bytes, uint8_t length);
int8_t packet_decode(struct decoder *decoder, uint8_t byte);
void packet_send(uint8_t *packet, uint8_t length);

// link.c
void link_start(void);
void link_abandon(void);
void link_receive(void);
void link_transmit(ticks_t now);
void link_report_at(uint8_t type, uint8_t index, ticks_t time);
void link_report(uint8_t type, uint8_t index);
uint8_t link_reserve(uint8_t input, ticks_t time);
void link_settle(uint8_t number, uint8_t input, uint8_t type);
void link_report_with(uint8_t type, uint8_t index, const uint8_t *rest);
bool link_is_backed_up(void);

// memory.c
bool memory_read(uint8_t *copy);
void memory_write(uint8_t *copy);
void memory_apply(uint8_t *scratch);
const uint8_t *memory_seal(void);

// cap.c: call the first three with interrupts off.
bool cap_allows(uint8_t output, uint16_t pulses, uint16_t max_per_minute);
uint16_t cap_recent(uint8_t output);
void cap_count(uint8_t output);
void cap_poll(ticks_t now);
void cap_restore(void);
void cap_erase(void);

// commands.c
int8_t command_length(uint8_t type);
bool command_run(uint8_t type, const uint8_t *body);

// inputs.c
bool inputs_add(uint8_t pin, uint8_t debounce_ms, bool awaited);
void inputs_changed(uint8_t index, ticks_t now);
bool inputs_poll(void);
bool inputs_in_doubt(void);
uint16_t inputs_held(void);
uint16_t inputs_spikes(void);
void inputs_forget(void);

// outputs.c
struct pulse_shape {
    ticks_t width, gap;
    uint16_t max_per_minute;
    uint8_t tone_half_period;
    uint8_t role;
};
struct train {
    uint16_t pulses;
    ticks_t width, gap, max_on;
    uint32_t half_period;
};
bool outputs_add(uint8_t pin, struct pulse_shape shape);
bool outputs_has(uint8_t index);
bool outputs_start(uint8_t index, uint8_t pulses, ticks_t first);
bool outputs_pulse(uint8_t index, uint8_t pulses);
bool outputs_train(uint8_t index, const struct train *train);
void outputs_poll(ticks_t now);
void outputs_cancel(uint8_t mask);
void outputs_advance(void);
void outputs_enable(bool enabled);
void outputs_forget(void);

// axes.c
bool axes_add(uint8_t channel, uint16_t period_ms, uint8_t batch);
bool axes_watch(uint8_t tagged_index, bool relative, int32_t low, int32_t high);
void axes_turned(int8_t step);
void axes_tick(void);
void axes_converted(uint16_t level);
void axes_forget(void);

// lights.c
bool lights_add_plain(uint8_t pin);
bool lights_set_chain(const uint8_t pins[4], uint8_t registers);
bool lights_set_matrices(const uint8_t pins[3], uint8_t count, uint8_t intensity);
void lights_set_lamps(const uint8_t *mask);
uint8_t lights_picture_bytes(void);
void lights_show(uint16_t lit, const uint8_t *picture);
bool lights_touch(uint16_t touched);
bool lights_answer(uint16_t pressed);
void lights_poll(void);
void lights_off(void);
void lights_forget(void);
void lights_blank_after_reset(void);

// reflexes.c
bool reflexes_add(uint8_t trigger, uint8_t output, uint8_t pulses, ticks_t delay);
void reflexes_fire(uint8_t trigger, ticks_t time);
void reflexes_forget(void);
