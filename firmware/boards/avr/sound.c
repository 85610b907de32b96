// An output's tone and the speaker. An Uno has one timer for both, so a rig there has only one.
#include <avr/interrupt.h>

#include "core.h"

// An output's tone: timer 2 counts 4 µs.

static const pin_t *volatile tone_pin;

ISR(TIMER2_COMPA_vect) { pin_toggle(tone_pin); }

void board_tone(const pin_t *pin, uint8_t half_period)
{
    TIMSK2 = 0;
    TCCR2B = 0;
    if (!half_period)
        return;
    tone_pin = pin;
    TCNT2 = 0;
    OCR2A = half_period - 1;
    TCCR2B = _BV(CS22);
    TIFR2 = _BV(OCF2A);
    TIMSK2 = _BV(OCIE2A);
}

// The speaker: its timer toggles the pin by itself, so no interrupt can bend the pitch.

enum { NOISE_PERIOD = 400, MIN_HALF_PERIOD = 256 };
static uint8_t prescaler;
static bool is_noise;
static uint32_t noise = 0x9E3779B9;

// A maximal shift register of 32 bits, which repeats after 30 hours.
ISR(SPEAKER_NOISE_vect)
{
    uint32_t bits = noise;
    if (bits & 1) {
        SPEAKER_IN = _BV(SPEAKER_CODE & 7);
        noise = bits >> 1 ^ 0xA3000000;
    } else {
        noise = bits >> 1;
    }
}

bool board_is_speaker(uint8_t code) { return code == SPEAKER_CODE; }

bool board_tune_speaker(uint32_t half_period)
{
    static const __flash uint8_t shifts[] = SPEAKER_SHIFTS;
    is_noise = !half_period;
    if (is_noise)
        half_period = NOISE_PERIOD;
    if (half_period < MIN_HALF_PERIOD)
        return false;
    for (uint8_t i = 0; i < sizeof shifts; i++) {
        uint32_t counts = ((2 * half_period >> shifts[i]) + 1) / 2;
        if (counts && counts <= 1UL << 8 * sizeof SPEAKER_TIMER(OCR, A)) {
            // All 16-bit registers of a timer pass through one latch, which no interrupt uses.
            SPEAKER_TIMER(OCR, A) = counts - 1;
            SPEAKER_TIMER(OCR, B) = counts / 2;
            prescaler = i + 1;
            return true;
        }
    }
    return false;
}

void board_speaker(bool on)
{
    // The bits have the same places in every timer.
    enum { TOGGLE = _BV(COM1A0), SET = _BV(COM1A1) | _BV(COM1A0), FORCE = _BV(FOC1A) };
    SPEAKER_TIMER(TIMSK, ) = 0;
    SPEAKER_TIMER(TCCR, B) = SPEAKER_MODE_B;
    SPEAKER_TIMER(TCCR, A) = SPEAKER_MODE_A;
    if (!on)
        return;
    SPEAKER_TIMER(TCNT, ) = 0;
    if (is_noise) {
        SPEAKER_TIMER(TIMSK, ) = _BV(OCIE1B);
    } else {
        // A tone begins with a rising edge, wherever the last one left the timer's own latch.
        SPEAKER_TIMER(TCCR, A) = SPEAKER_MODE_A | SET;
        SPEAKER_FORCE = FORCE;
        SPEAKER_TIMER(TCCR, A) = SPEAKER_MODE_A | TOGGLE;
    }
    SPEAKER_TIMER(TCCR, B) = SPEAKER_MODE_B | prescaler;
}
