// The core's board on a desktop computer. Its clock moves only in host_run.
#include <string.h>

#include "host.h"

enum { PINS = 96, RX_BYTES = 128 };
#define IDLE_POLL_TICKS (50 * TICKS_PER_MS)

static ticks_t now = (ticks_t)(-20000 * TICKS_PER_MS), alarm_at;
static bool alarm_set, woken = true, sent, levels[PINS], contacts[PINS], watched[PINS];
static uint8_t rx[RX_BYTES], rx_head, rx_tail, input_at[PINS];

struct identity board_identity(void) { return (struct identity){.board = 1, .boots = 1}; }
ticks_t board_now(void) { return now; }
void board_wake(void) { woken = true; }
void board_unwatch_all(void) { memset(watched, 0, sizeof watched); }
bool board_edge_waits(void) { return false; }
void board_switch_baud(void) {}
void board_catch_up(void) {}
void board_hang(void) {}

// Kept inverted, so that it starts erased.
static uint8_t store[STORE_BYTES];
uint8_t board_recall(uint16_t address) { return ~store[address]; }
void board_store(uint16_t address, uint8_t byte) { store[address] = ~byte; }
bool board_store_is_free(void) { return true; }

void board_tone(const pin_t *pin, uint8_t half_period) { (void)pin, (void)half_period; }
bool board_is_speaker(uint8_t code) { return code == 0; }
bool board_tune_speaker(uint32_t half_period) { return half_period != 1; }
void board_speaker(bool on) { (void)on; }

// A program drives the axes itself, with axes_turned and axes_tick. A conversion takes no time.
bool board_add_axis(uint8_t channel) { return channel < 8 || channel == WHEEL; }
void board_convert(uint8_t channel) { axes_converted((now + channel) % 1024); }
void board_forget_axes(void) {}

void board_alarm(ticks_t when)
{
    if (!alarm_set || is_due(when, alarm_at))
        alarm_at = when;
    alarm_set = true;
}

bool pin_read(const pin_t *pin) { return levels[pin->number]; }
void pin_toggle(const pin_t *pin) { pin_write(pin, !pin_read(pin)); }

void pin_write(const pin_t *pin, bool on)
{
    if (levels[pin->number] != on)
        host_output_changed(pin->number, levels[pin->number] = on);
}

bool board_input(uint8_t code) { return (code & ~ACTIVE_LOW) < PINS; }

bool board_watch(uint8_t code, uint8_t index)
{
    code &= ~ACTIVE_LOW;
    watched[code] = true;
    input_at[code] = index;
    return contacts[code];
}

bool board_output(pin_t *pin, uint8_t code)
{
    if (!board_input(code))
        return false;
    pin->number = code & ~ACTIVE_LOW;
    pin_write(pin, false);
    return true;
}

int board_read(void) { return rx_tail == rx_head ? -1 : rx[rx_tail++ % RX_BYTES]; }
uint8_t board_write_room(void) { return UINT8_MAX; }

void board_write(uint8_t byte)
{
    sent = true;
    host_sent(byte);
}

void host_receive(const uint8_t *bytes, size_t length)
{
    while (length-- && (uint8_t)(rx_head - rx_tail) < RX_BYTES)
        rx[rx_head++ % RX_BYTES] = *bytes++;
    woken = true;
}

void host_set_input(uint8_t number, bool on)
{
    number %= PINS;
    if (watched[number] && contacts[number] != on)
        inputs_changed(input_at[number], now);
    contacts[number] = on;
}

ticks_t host_run(ticks_t ticks)
{
    ticks_t start = now;
    for (sent = false;; woken = true) {
        if (alarm_set && is_due(alarm_at, now)) {
            alarm_set = false;
            outputs_advance();
        }
        while (woken) {
            woken = false;
            core_poll();
        }
        ticks_t step = ticks - (now - start);
        if (sent || !step)
            return now - start;
        if (step > IDLE_POLL_TICKS)
            step = IDLE_POLL_TICKS;
        now = alarm_set && is_due(alarm_at, now + step) ? alarm_at : now + step;
    }
}
