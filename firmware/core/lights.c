// Panels and lamps. A picture's bytes are those of the plain pins, then of a 74HC595 chain, then
// eight for each MAX7219 matrix. Interrupts stay on while it is written.
#include <string.h>

#include "core.h"

enum { DATA, CLOCK, LATCH, ENABLE };
enum max7219 { ROW_1 = 1, DECODE = 9, INTENSITY, SCAN_LIMIT, RUNNING, DISPLAY_TEST = 15 };
enum { ROWS = 8 };

static pin_t plain[MAX_PLAIN_LIGHTS], chain[4], matrix[3];
static uint8_t plain_count, registers, matrices;
static uint8_t picture[MAX_PICTURE_BYTES], lamps[MAX_PICTURE_BYTES];
static volatile uint16_t lit, touched_lit;
static volatile bool answered;

// A MAX7219 goes on shining through a reset of the board, so its pins are kept where a reset
// does not reach. Losing power clears both.
#define KEPT_MARK 0x55505359UL
static struct {
    uint32_t mark;
    uint8_t pins[3];
} kept SURVIVES_RESET;

static uint8_t plain_bytes(void) { return (uint8_t)(plain_count + 7) / 8; }
static uint8_t matrices_start(void) { return plain_bytes() + registers; }
uint8_t lights_picture_bytes(void) { return matrices_start() + ROWS * matrices; }

static void shift_out(const pin_t *bus, uint8_t byte)
{
    const pin_t data = bus[DATA], clock = bus[CLOCK];
    // Each bit of `changes` says whether that bit differs from the one sent before it.
    uint8_t changes = byte ^ (byte >> 1 | (pin_read(&data) ? 0x80 : 0));
    for (uint8_t bits = 8; bits; bits--, changes <<= 1) {
        if (changes & 0x80)
            pin_toggle(&data);
        pin_toggle(&clock);
        pin_toggle(&clock);
    }
}

static void set_in_matrices(uint8_t count, uint8_t address, uint8_t value)
{
    pin_write(&matrix[LATCH], false);
    while (count--) {
        shift_out(matrix, address);
        shift_out(matrix, value);
    }
    pin_write(&matrix[LATCH], true);
}

static void write_matrices(void)
{
    const uint8_t *rows = picture + matrices_start();
    for (uint8_t row = 0; row < ROWS; row++) {
        pin_write(&matrix[LATCH], false);
        for (uint8_t i = matrices; i--;) {
            shift_out(matrix, ROW_1 + row);
            shift_out(matrix, rows[i * ROWS + row]);
        }
        pin_write(&matrix[LATCH], true);
    }
}

// The slow shifting comes first, so that these lights all change within microseconds.
static void write_chain_and_plain(void)
{
    const uint8_t *bytes = picture + plain_bytes();
    for (uint8_t i = registers; i--;)
        shift_out(chain, bytes[i]);
    uint8_t bits = 0;
    for (uint8_t i = 0; i < plain_count; i++, bits >>= 1) {
        if (i % 8 == 0)
            bits = picture[i / 8];
        pin_write(&plain[i], bits & 1);
    }
    if (registers) {
        pin_toggle(&chain[LATCH]);
        pin_toggle(&chain[LATCH]);
    }
}

static bool claim(pin_t *bus, const uint8_t *pins, uint8_t count)
{
    for (uint8_t i = 0; i < count; i++)
        if (!board_output(&bus[i], pins[i]))
            return false;
    return true;
}

bool lights_add_plain(uint8_t pin)
{
    if (plain_count == MAX_PLAIN_LIGHTS || registers || matrices
        || !board_output(&plain[plain_count], pin))
        return false;
    plain_count++;
    return true;
}

bool lights_set_chain(const uint8_t pins[4], uint8_t count)
{
    if (matrices || count > MAX_PICTURE_BYTES - plain_bytes() || !claim(chain, pins, 4))
        return false;
    registers = count;
    write_chain_and_plain();
    pin_write(&chain[ENABLE], true);
    return true;
}

bool lights_set_matrices(const uint8_t pins[3], uint8_t count, uint8_t intensity)
{
    if (count > MAX_MATRICES || matrices_start() + ROWS * count > MAX_PICTURE_BYTES
        || !claim(matrix, pins, 3))
        return false;
    matrices = count;
    memcpy(kept.pins, pins, sizeof kept.pins);
    kept.mark = KEPT_MARK;
    set_in_matrices(count, DISPLAY_TEST, 0);
    set_in_matrices(count, DECODE, 0);
    set_in_matrices(count, SCAN_LIMIT, ROWS - 1);
    set_in_matrices(count, INTENSITY, intensity);
    write_matrices();
    set_in_matrices(count, RUNNING, 1);
    return true;
}

void lights_set_lamps(const uint8_t *mask) { memcpy(lamps, mask, lights_picture_bytes()); }

void lights_show(uint16_t now_lit, const uint8_t *next)
{
    uint8_t start = matrices_start();
    bool matrices_change = memcmp(picture + start, next + start, ROWS * matrices);
    memcpy(picture, next, lights_picture_bytes());
    if (matrices_change)
        write_matrices();
    write_chain_and_plain();
    ticks_t onset;
    ATOMIC {
        onset = board_now();
        lit = now_lit;
        touched_lit = 0;
        answered = false;
        link_report_at(SHOWN, 0, onset);
    }
    if (now_lit)
        reflexes_fire(ON_PROMPT, onset);
}

// Call these two with interrupts off: at a press's first edge, and once it is sure to be one.
bool lights_touch(uint16_t touched)
{
    uint16_t hit = lit & touched;
    touched_lit |= hit;
    return hit;
}

// A prompt is answered once, by the first press of a lit button that began after its onset.
bool lights_answer(uint16_t pressed)
{
    if (!(lit & touched_lit & pressed))
        return false;
    lit = 0;
    answered = true;
    return true;
}

void lights_poll(void)
{
    if (!answered)
        return;
    answered = false;
    for (uint8_t i = matrices_start(); i--;)
        picture[i] &= ~lamps[i];
    write_chain_and_plain();
}

void lights_off(void)
{
    ATOMIC { lit = 0; }
    memset(picture, 0, sizeof picture);
    write_chain_and_plain();
    if (matrices)
        write_matrices();
}

void lights_forget(void)
{
    plain_count = registers = matrices = 0;
    memset(lamps, 0, sizeof lamps);
    kept.mark = 0;
}

void lights_blank_after_reset(void)
{
    if (kept.mark == KEPT_MARK && claim(matrix, kept.pins, 3))
        set_in_matrices(MAX_MATRICES, RUNNING, 0);
    kept.mark = 0;
}
