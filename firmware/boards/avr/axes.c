// The wheel, the converter and the millisecond that samples them, on a Mega.
#include <avr/interrupt.h>
#include <util/delay.h>

#include "core.h"

#if MAX_AXES

// The wheel's A is on PE4 and its B on PE5, whose interrupts come before all others.
enum { WHEEL_SHIFT = 4, WHEEL_MASK = 3 << WHEEL_SHIFT, CHANNELS = 8 };
static uint8_t phases;

INLINE uint8_t read_phases(void) { return (PINE & WHEEL_MASK) >> WHEEL_SHIFT; }

ISR(INT4_vect)
{
    // By the last phases and then the new ones. The count rises while A leads B.
    static const int8_t steps[4][4] = {{0, 1, -1, 0}, {-1, 0, 0, 1}, {1, 0, 0, -1}, {0, -1, 1, 0}};
    uint8_t last = phases;
    axes_turned(steps[last][phases = read_phases()]);
    board_catch_up();
}

ISR(INT5_vect, ISR_ALIASOF(INT4_vect));

ISR(TIMER0_COMPA_vect, ISR_NOBLOCK) { axes_tick(); }
ISR(ADC_vect, ISR_NOBLOCK) { axes_converted(ADC); }

bool board_add_axis(uint8_t channel)
{
    if (channel == WHEEL) {
        ATOMIC {
            DDRE &= ~WHEEL_MASK;
            PORTE |= WHEEL_MASK;
        }
        _delay_us(100);  // The pull-ups have a cable to charge.
        phases = read_phases();
        EICRB = _BV(ISC40) | _BV(ISC50);
        EIMSK = _BV(INT4) | _BV(INT5);
    } else if (channel < CHANNELS) {
        ATOMIC {
            DDRF &= ~_BV(channel);
            PORTF &= ~_BV(channel);
        }
    } else {
        return false;
    }
    TCCR0A = _BV(WGM01);
    OCR0A = 249;
    TCCR0B = _BV(CS01) | _BV(CS00);
    TIMSK0 = _BV(OCIE0A);
    return true;
}

// Against the 5 V supply, in 104 µs.
void board_convert(uint8_t channel)
{
    ADMUX = _BV(REFS0) | channel;
    ADCSRA = _BV(ADEN) | _BV(ADSC) | _BV(ADIE) | _BV(ADPS2) | _BV(ADPS1) | _BV(ADPS0);
}

void board_forget_axes(void)
{
    TIMSK0 = TCCR0B = EIMSK = 0;
    ADCSRA = _BV(ADIF);
}

#endif
