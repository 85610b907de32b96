// Arduino Uno and Nano: an ATmega328P at 16 MHz.
#pragma once

#define BOARD_ID 1
#define SERIAL_RX_vect USART_RX_vect
#define SERIAL_EMPTY_vect USART_UDRE_vect

typedef uint8_t port_address_t;

#define MAX_OUTPUTS 6
#define MAX_PLAIN_LIGHTS 16  // It has no more pins for them.
#define MAX_AXES 0
#define QUEUE_EVENTS 32

// The speaker is timer 2's output A, on PB3. The shifts are those of the timer's prescalers.
#define SPEAKER_CODE 0x0B
#define SPEAKER_IN PINB
#define SPEAKER_TIMER(name, unit) name##2##unit
#define SPEAKER_NOISE_vect TIMER2_COMPB_vect
#define SPEAKER_FORCE TCCR2B
#define SPEAKER_MODE_A _BV(WGM21)
#define SPEAKER_MODE_B 0
#define SPEAKER_SHIFTS {0, 3, 5, 6, 7, 8, 10}

// The port of each change interrupt.
#define GROUP_0 PINB
#define GROUP_1 PINC
#define GROUP_2 PIND

// By letter from A: the port, the pins that a rig may use, and its change interrupt, or -1.
#define PORTS {        \
    {0},               \
    {&PINB, 0x3F, 0},  \
    {&PINC, 0x3F, 1},  \
    {&PIND, 0xFC, 2},  \
}
