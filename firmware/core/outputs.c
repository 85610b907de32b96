// Trains of timed pulses: the dispenser, tone, house light and sync line. The alarm's interrupt
// makes the edges, so a busy or hung main loop cannot stretch a pulse.
#include "core.h"

// An output is RESTING for the gap after a train that was cut.
enum phase { IDLE, RESTING, WAITING, ON };

static struct output {
    pin_t pin;
    struct pulse_shape shape;
    volatile uint8_t phase;
    uint8_t pulses_left;
    ticks_t next_edge;
} outputs[MAX_OUTPUTS];
static volatile uint8_t count;
static volatile bool enabled;

// A steady output, such as a house light, rests on, and its pulses turn it off.
INLINE void drive(const struct output *output, bool pulsing)
{
    if (output->shape.tone_half_period)
        board_tone(&output->pin, pulsing ? output->shape.tone_half_period : 0);
    pin_write(&output->pin, enabled && pulsing != output->shape.steady);
    board_catch_up();
}

bool outputs_add(uint8_t pin, struct pulse_shape shape)
{
    if (count == MAX_OUTPUTS || shape.width < MIN_PULSE_TICKS || shape.gap < MIN_PULSE_TICKS
        || shape.width > MAX_INTERVAL_TICKS || shape.gap > MAX_INTERVAL_TICKS
        || !board_output(&outputs[count].pin, pin))
        return false;
    outputs[count].shape = shape;
    outputs[count].phase = IDLE;
    drive(&outputs[count], false);
    count++;
    return true;
}

bool outputs_has(uint8_t index) { return index < count; }

void outputs_forget(void) { count = 0; }

// Makes the next edge if it is due. Call with interrupts off.
INLINE void advance(struct output *output, uint8_t index)
{
    ticks_t now = board_now();
    board_catch_up();
    if (!is_due(output->next_edge, now))
        return;
    if (output->phase == ON) {
        drive(output, false);
        output->phase = WAITING;
        output->next_edge = now + output->shape.gap;
    } else if (output->pulses_left) {
        drive(output, true);
        output->phase = ON;
        output->next_edge = now + output->shape.width;
        output->pulses_left--;
        cap_count(index);
        link_report_at(PULSED, index, now);
    } else {
        if (output->phase == WAITING)
            link_report_at(DONE, index, now);
        output->phase = IDLE;
    }
}

// The steps are atomic one by one, so that a press between them is stamped on time.
INLINE void attend(struct output *output, uint8_t index)
{
    ATOMIC {
        if (output->phase != IDLE)
            advance(output, index);
    }
    ATOMIC {
        if (output->phase != IDLE)
            board_alarm(output->next_edge);
        board_catch_up();
    }
}

// A train is taken whole or refused whole.
bool outputs_start(uint8_t index, uint8_t pulses, ticks_t first)
{
    struct output *output = &outputs[index];
    bool taken;
    if (!enabled)
        return false;
    ATOMIC {
        board_catch_up();
        taken = output->phase <= RESTING && cap_allows(index, pulses, output->shape.max_per_minute);
        if (taken) {
            if (output->phase == IDLE || is_due(output->next_edge, first))
                output->next_edge = first;
            output->phase = WAITING;
            output->pulses_left = pulses;
        }
    }
    if (taken)
        attend(output, index);
    else
        link_report(REFUSED, index);
    return taken;
}

void outputs_advance(void)
{
    struct output *output = outputs;
    for (uint8_t i = 0; i < count; i++, output++)
        if (output->phase != IDLE)
            attend(output, i);
}

// Call with interrupts off.
static void cut(struct output *output, uint8_t index)
{
    ticks_t now = board_now();
    drive(output, false);
    link_report_at(CUT, output->phase == ON ? index + IN_PULSE : index, now);
    output->phase = RESTING;
    output->pulses_left = 0;
    output->next_edge = now + output->shape.gap;
}

void outputs_cancel(uint8_t mask)
{
    for (uint8_t i = 0; i < count; i++, mask >>= 1) {
        ATOMIC {
            if (mask & 1 && outputs[i].phase > RESTING)
                cut(&outputs[i], i);
        }
    }
    outputs_advance();
}

void outputs_enable(bool now_enabled)
{
    enabled = now_enabled;
    if (!enabled)
        outputs_cancel(UINT8_MAX);
    for (uint8_t i = 0; i < count; i++) {
        ATOMIC {
            if (outputs[i].phase != ON)
                drive(&outputs[i], false);
        }
    }
}
