// Arduino Mega: an ATmega2560 at 16 MHz.
#pragma once

#define BOARD_ID 2
#define SERIAL_RX_vect USART0_RX_vect
#define SERIAL_EMPTY_vect USART0_UDRE_vect

typedef uint16_t port_address_t;

#define MAX_OUTPUTS 8
#define MAX_PLAIN_LIGHTS 32
#define MAX_AXES 3
#define QUEUE_EVENTS 64

// The speaker is timer 4's output A, on PH3. The shifts are those of the timer's prescalers.
#define SPEAKER_CODE 0x3B
#define SPEAKER_IN PINH
#define SPEAKER_TIMER(name, unit) name##4##unit
#define SPEAKER_NOISE_vect TIMER4_COMPB_vect
#define SPEAKER_FORCE TCCR4C
#define SPEAKER_MODE_A 0
#define SPEAKER_MODE_B _BV(WGM42)
#define SPEAKER_SHIFTS {0, 3, 6, 8, 10}

// The port of each change interrupt.
#define GROUP_0 PINB
#define GROUP_2 PINK

// By letter from A: the port, the pins that a rig may use, and its change interrupt, or -1.
#define PORTS {        \
    {&PINA, 0xFF, -1}, \
    {&PINB, 0xFF, 0},  \
    {&PINC, 0xFF, -1}, \
    {&PIND, 0x8F, -1}, \
    {&PINE, 0x38, -1}, \
    {&PINF, 0xFF, -1}, \
    {&PING, 0x27, -1}, \
    {&PINH, 0x7B, -1}, \
    {0},               \
    {&PINJ, 0x03, -1}, \
    {&PINK, 0xFF, 2},  \
    {&PINL, 0xFF, -1}, \
}
