// What the core needs of a board.
//
// A board's own pins.h adds the type pin_t, pin_read, pin_write and pin_toggle, INLINE, and the block
// ATOMIC { ... }, in which no interrupt runs. Levels are logical: true is on, or pressed.
// It also defines MAX_OUTPUTS, MAX_PLAIN_LIGHTS, MAX_AXES, and QUEUE_EVENTS, a power of 2.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "pins.h"

typedef uint32_t ticks_t;

struct identity {
    uint8_t board;
    uint32_t build;
    uint16_t boots;
    uint8_t reset_cause;
};

struct identity board_identity(void);

// Call these two with interrupts off. The alarm calls outputs_advance and wakes the core.
// It only moves earlier.
ticks_t board_now(void);
void board_alarm(ticks_t when);

// Each gives false for a pin that cannot serve. An output starts off.
bool board_output(pin_t *pin, uint8_t code);
bool board_input(uint8_t code);

// Call with interrupts off. Gives the input's level; each later change calls inputs_changed.
bool board_watch(uint8_t code, uint8_t index);
void board_unwatch_all(void);
// Whether a watched pin has changed again since the change that is being told.
bool board_edge_waits(void);

// Toggles the pin every `half_period` × 4 µs, or stops for 0.
void board_tone(const pin_t *pin, uint8_t half_period);

// The speaker's pin, which a timer toggles every `half_period` sixteenths of a microsecond, or at
// random for 0. Tune it while it is off. The first two give false for what cannot be done.
bool board_is_speaker(uint8_t code);
bool board_tune_speaker(uint32_t half_period);
void board_speaker(bool on);

// Axes, on a board with MAX_AXES above 0. Once one is added, axes_tick is called each millisecond.
// Each of the wheel's edges calls axes_turned, and a finished conversion calls axes_converted.
bool board_add_axis(uint8_t channel);
void board_convert(uint8_t channel);
void board_forget_axes(void);

// The serial port. board_read gives -1 when nothing waits.
int board_read(void);
uint8_t board_write_room(void);
void board_write(uint8_t byte);
// The receiver overruns after 20 µs with interrupts off, so longer work calls this as it goes.
void board_catch_up(void);
// Goes from one of the protocol's two rates to the other.
void board_switch_baud(void);

// The store, which outlasts a loss of power. Its first bytes are the board's own.
// A read or write first waits for the write before it, which takes up to STORE_TICKS.
enum { MEMORY_ADDRESS = 4, LOG_ADDRESS = 128, STORE_BYTES = 1024, STORE_TICKS = 7000 };
uint8_t board_recall(uint16_t address);
void board_store(uint16_t address, uint8_t byte);
bool board_store_is_free(void);

// Stops dead, so that only the hardware's watchdog can bring the board back.
void board_hang(void);

// Asks for another pass of core_poll.
void board_wake(void);
