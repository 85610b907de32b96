// The core's board on an 8-bit AVR. Its sounds and its axes have files of their own.
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <avr/wdt.h>
#include <util/delay.h>

#include "core.h"

static volatile bool woken;

void board_wake(void) { woken = true; }

// Clock: timer 1 counts half microseconds, and its overflows are the upper 16 bits.

// The count starts 134 s short of its wrap, so that every session tries the wrap.
static volatile uint16_t overflows = 0xF000;
static volatile uint8_t overflows_unfed SURVIVES_RESET;
static ticks_t alarm_at;
static bool alarm_set;

// Old Mega and Nano bootloaders leave the watchdog on, and so reset for ever once it has fired.
// A hung main loop is therefore restarted from here first, with no reset and no bootloader.
enum { MAX_OVERFLOWS_UNFED = 4 };
static void restart(void) __attribute__((noreturn));

ISR(TIMER1_OVF_vect)
{
    overflows++;
    if (++overflows_unfed > MAX_OVERFLOWS_UNFED)
        restart();
    woken = true;
}

static void feed_watchdogs(void)
{
    wdt_reset();
    overflows_unfed = 0;
}

INLINE ticks_t extend(uint16_t low)
{
    union {
        uint16_t halves[2];
        ticks_t whole;
    } now = {{low, overflows}};
    if (TIFR1 & _BV(TOV1) && low < 0x8000)
        now.halves[1]++;
    return now.whole;
}

inline __attribute__((always_inline)) ticks_t board_now(void) { return extend(TCNT1); }

void board_alarm(ticks_t when)
{
    enum { LEAD_TICKS = 24 };
    if (alarm_set && is_due(alarm_at, when))
        return;
    // A match that has passed by the time it is set would come a whole overflow late.
    ticks_t soonest = board_now() + LEAD_TICKS;
    alarm_at = is_due(when, soonest) ? soonest : when;
    alarm_set = true;
    // simavr misses a match in the first ticks after an overflow.
    OCR1A = (uint16_t)alarm_at < 4 ? 4 : (uint16_t)alarm_at;
}

// An alarm that falls due in the last one's interrupt is left to that, so the stack stays shallow.
ISR(TIMER1_COMPA_vect, ISR_NOBLOCK)
{
    static volatile bool busy;
    if (busy)
        return;
    for (;;) {
        ATOMIC {
            busy = alarm_set && is_due(alarm_at, board_now());
            if (!busy)
                return;
            alarm_set = false;
        }
        outputs_advance();
        woken = true;
    }
}

// Pins

static const __flash struct {
    volatile uint8_t *in;
    uint8_t usable;
    int8_t change_group;
} ports[] = PORTS;

// Each port with a change interrupt: its levels when last seen, and each pin's input.
static struct group {
    uint8_t levels, inputs[8];
} groups[3];

static uint8_t port_of(uint8_t code) { return (code & ~ACTIVE_LOW) >> 3; }

static bool find_pin(pin_t *pin, uint8_t code)
{
    uint8_t port = port_of(code), mask = 1 << (code & 7);
    if (port >= sizeof ports / sizeof *ports || !(ports[port].usable & mask))
        return false;
    *pin = (pin_t){(uintptr_t)ports[port].in, mask, code & ACTIVE_LOW ? mask : 0};
    return true;
}

bool board_output(pin_t *pin, uint8_t code)
{
    if (!find_pin(pin, code))
        return false;
    // The level comes before the direction, or an active-low valve would open for an instant.
    pin_write(pin, false);
    ATOMIC { port_at(pin)->direction |= pin->mask; }
    return true;
}

bool board_input(uint8_t code)
{
    pin_t pin;
    if (!find_pin(&pin, code) || ports[port_of(code)].change_group < 0)
        return false;
    ATOMIC {
        port_at(&pin)->direction &= ~pin.mask;
        port_at(&pin)->out |= pin.mask;
    }
    _delay_us(100);  // The pull-up has a cable to charge.
    return true;
}

bool board_watch(uint8_t code, uint8_t index)
{
    uint8_t number = ports[port_of(code)].change_group, mask = 1 << (code & 7);
    struct group *group = &groups[number];
    (&PCMSK0)[number] |= mask;
    uint8_t level = *ports[port_of(code)].in & mask;
    group->levels = (group->levels & ~mask) | level;
    group->inputs[code & 7] = index;
    return code & ACTIVE_LOW ? !level : level;
}

void board_unwatch_all(void) { PCMSK0 = PCMSK1 = PCMSK2 = 0; }

bool board_edge_waits(void) { return PCIFR; }

// Kept apart from the interrupts, which then save fewer registers before they read the timer.
static APART void pins_changed(uint16_t low, struct group *group, uint8_t changed)
{
    group->levels ^= changed;
    for (const uint8_t *index = group->inputs; changed; changed >>= 1, index++) {
        if (!(changed & 1))
            continue;
        inputs_changed(*index, extend(low));
        low = TCNT1;  // A reflex may have been stamped since, and stamps never go back.
    }
}

#define CHANGE_INTERRUPT(n)                                                       \
    ISR(PCINT##n##_vect)                                                          \
    {                                                                             \
        uint16_t low = TCNT1;                                                     \
        pins_changed(low, &groups[n], (GROUP_##n ^ groups[n].levels) & PCMSK##n); \
    }
CHANGE_INTERRUPT(0)
CHANGE_INTERRUPT(2)
#ifdef GROUP_1
CHANGE_INTERRUPT(1)
#endif

// Serial port. Bytes that find no room are dropped, and the link resends them.

enum { DIVISOR_1M_BAUD = 1, DIVISOR_115200_BAUD = 16 };

void board_switch_baud(void) { UBRR0 ^= DIVISOR_1M_BAUD ^ DIVISOR_115200_BAUD; }

enum { RX_BYTES = 128, TX_BYTES = 64 };
static volatile uint8_t rx[RX_BYTES], rx_head, rx_tail, tx[TX_BYTES], tx_head, tx_tail;

INLINE void take_byte(void)
{
    uint8_t byte = UDR0, head = rx_head, waiting = head - rx_tail;
    if (waiting < RX_BYTES) {
        rx[head % RX_BYTES] = byte;
        rx_head = head + 1;
    }
    if (!byte || waiting >= RX_BYTES / 2)
        woken = true;
}

ISR(SERIAL_RX_vect) { take_byte(); }

inline __attribute__((always_inline)) void board_catch_up(void)
{
    while (UCSR0A & _BV(RXC0))
        take_byte();
}

ISR(SERIAL_EMPTY_vect)
{
    uint8_t tail = tx_tail;
    if (tail == tx_head) {
        UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
        woken = true;
    } else {
        UDR0 = tx[tail % TX_BYTES];
        tx_tail = tail + 1;
    }
}

int board_read(void)
{
    uint8_t tail = rx_tail;
    if (tail == rx_head)
        return -1;
    uint8_t byte = rx[tail % RX_BYTES];
    rx_tail = tail + 1;
    return byte;
}

uint8_t board_write_room(void) { return TX_BYTES - (uint8_t)(tx_head - tx_tail); }

void board_write(uint8_t byte)
{
    uint8_t head = tx_head;
    tx[head % TX_BYTES] = byte;
    tx_head = head + 1;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0) | _BV(UDRIE0);
}

// Store: the EEPROM, which a bootloader leaves alone when it writes new firmware.

uint8_t board_recall(uint16_t address) { return eeprom_read_byte((uint8_t *)address); }
bool board_store_is_free(void) { return eeprom_is_ready(); }

void board_store(uint16_t address, uint8_t byte)
{
    feed_watchdogs();
    eeprom_update_byte((uint8_t *)address, byte);
}

// Start-up

void board_hang(void)
{
    cli();
    overflows_unfed = MAX_OVERFLOWS_UNFED;  // It is how the next start knows the cause.
    for (;;)
        ;
}

// Undoes what start-up takes to be as a reset leaves it.
static void restart(void)
{
    UCSR0B = TIMSK2 = 0;
    board_speaker(false);
    axes_forget();
    board_unwatch_all();
    for (uint8_t i = 0; i < sizeof ports / sizeof *ports; i++) {
        struct port *port = (struct port *)ports[i].in;
        if (port) {
            port->direction = 0;
            port->out = 0;
        }
    }
    __asm__ volatile("jmp 0");
    __builtin_unreachable();
}

#define POWERED_MARK 0x504F5752UL
static uint32_t powered SURVIVES_RESET;
static uint8_t reset_flags SURVIVES_RESET;
static struct identity identity = {.board = BOARD_ID, .build = BUILD};

struct identity board_identity(void) { return identity; }

// After its reset the watchdog stays on, at its shortest time, so this runs before main.
static __attribute__((naked, used, section(".init3"))) void stop_watchdog(void)
{
    reset_flags = MCUSR;
    MCUSR = 0;
    wdt_disable();
}

// Arduino's bootloaders clear the chip's own flags. Then memory tells what it can.
static uint8_t reset_cause(void)
{
    if (reset_flags)
        return reset_flags;
    if (powered != POWERED_MARK)
        return _BV(PORF);
    return overflows_unfed >= MAX_OVERFLOWS_UNFED ? _BV(WDRF) : _BV(EXTRF);
}

static uint16_t count_boot(void)
{
    // Erased EEPROM is all ones, so the count is kept inverted.
    uint16_t *const place = 0;
    uint16_t boots = ~eeprom_read_word(place) + 1;
    eeprom_update_word(place, ~boots);
    return boots;
}

static void sleep_until_woken(void)
{
    cli();
    while (!woken) {
        // No interrupt comes between these two instructions, so no waking is missed.
        sei();
        sleep_cpu();
        __asm__ volatile("nop");  // simavr lets an instruction run before the waking interrupt.
        cli();
    }
    woken = false;
    sei();
}

int main(void)
{
    wdt_enable(WDTO_250MS);
    identity.reset_cause = reset_cause();
    powered = POWERED_MARK;
    // A bootloader or a restart may have left the timer running.
    TCCR1B = TCCR1A = 0;
    TCNT1 = 0;
    TIFR1 = _BV(TOV1);
    core_start();
    identity.boots = count_boot();

    TCCR1B = _BV(CS11);
    TIMSK1 = _BV(TOIE1) | _BV(OCIE1A);
    TCCR2A = _BV(WGM21);
    PCICR = _BV(PCIE0) | _BV(PCIE1) | _BV(PCIE2);
    UCSR0A = _BV(U2X0);
    UBRR0 = DIVISOR_1M_BAUD;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
    sleep_enable();
    feed_watchdogs();
    sei();

    for (;;) {
        feed_watchdogs();
        core_poll();
        sleep_until_woken();
    }
}
