// Trains of timed pulses. A PULSE or a reflex gives those of an output's own shape, and reports
// each. A TRAIN, which is a task's, brings its shape and reports only its start and its end.
// The alarm's interrupt makes the edges, so a busy or hung main loop cannot stretch a pulse.
#include "core.h"

// An output is RESTING for the gap after a train that was cut.
enum phase { IDLE, RESTING, WAITING, ON };
// TRAINs with less than REST_TICKS between them are one bout, which the longest time on bounds.
// An output whose bout was cut by that limit is SPENT, and must rest for as long.
enum bout { NO_BOUT, RUNNING, LAST_STRETCH, PAUSED, SPENT };

static struct output {
    pin_t pin;
    struct pulse_shape shape;
    volatile uint8_t phase;
    volatile uint8_t bout;
    uint16_t pulses_left;
    ticks_t next_edge;
    ticks_t limit_at;  // Of the bout.
    union {
        struct {
            ticks_t width, gap;
        };                 // While a TRAIN runs.
        ticks_t ended_at;  // After it.
    };
} outputs[MAX_OUTPUTS];
static volatile uint8_t count;
static uint8_t dispensers;
static volatile bool enabled;

// A steady output, such as a house light, rests on, and its pulses turn it off.
INLINE void drive(const struct output *output, bool pulsing)
{
    if (output->shape.tone_half_period)
        board_tone(&output->pin, pulsing ? output->shape.tone_half_period : 0);
    else if (output->shape.role == SPEAKER)
        board_speaker(pulsing);
    pin_write(&output->pin, enabled && pulsing != (output->shape.role == STEADY));
    board_catch_up();
}

bool outputs_add(uint8_t pin, struct pulse_shape shape)
{
    if (count == MAX_OUTPUTS || shape.width < MIN_PULSE_TICKS || shape.gap < MIN_PULSE_TICKS
        || shape.width > MAX_INTERVAL_TICKS || shape.gap > MAX_INTERVAL_TICKS
        || (shape.role == SPEAKER && (shape.tone_half_period || !board_is_speaker(pin)))
        || !board_output(&outputs[count].pin, pin))
        return false;
    outputs[count].shape = shape;
    outputs[count].phase = IDLE;
    outputs[count].pulses_left = 0;
    outputs[count].bout = NO_BOUT;
    drive(&outputs[count], false);
    dispensers += shape.role == DISPENSER;
    count++;
    return true;
}

bool outputs_has(uint8_t index) { return index < count; }

void outputs_forget(void) { count = dispensers = 0; }

INLINE bool has_train(const struct output *output)
{
    return output->bout == RUNNING || output->bout == LAST_STRETCH;
}

// Call these three with interrupts off.
static void end_train(struct output *output, uint8_t index, uint8_t cause, ticks_t now)
{
    drive(output, false);
    output->phase = IDLE;
    output->pulses_left = 0;
    output->bout = cause == BY_LIMIT ? SPENT : PAUSED;
    output->ended_at = now;
    link_report_at(ENDED, index + cause, now);
}

// Each edge is timed from where the last was due, so that lateness does not add up.
static void make_train_edge(struct output *output, uint8_t index)
{
    bool on = output->phase != ON;
    drive(output, on);
    output->phase = on ? ON : WAITING;
    output->next_edge += on ? output->width : output->gap;
    if (!is_due(output->next_edge, output->limit_at)) {
        output->next_edge = output->limit_at;
        output->bout = LAST_STRETCH;
    }
    board_catch_up();
    if (on) {
        output->pulses_left--;
        if (output->shape.role != SPEAKER)
            cap_count(index);
    }
}

static APART void advance_train(struct output *output, uint8_t index, ticks_t now)
{
    if (output->bout == LAST_STRETCH)
        end_train(output, index, BY_LIMIT, now);
    else if (output->phase == ON && !output->pulses_left)
        end_train(output, index, 0, now);
    else
        make_train_edge(output, index);
}

// Makes the next edge if it is due, and gives true if that began a pulse of the output's own shape.
// Call with interrupts off.
INLINE bool advance(struct output *output, uint8_t index)
{
    ticks_t now = board_now();
    board_catch_up();
    if (!is_due(output->next_edge, now))
        return false;
    if (has_train(output)) {
        advance_train(output, index, now);
    } else if (output->phase == ON) {
        drive(output, false);
        output->phase = WAITING;
        output->next_edge = now + output->shape.gap;
    } else if (output->pulses_left) {
        drive(output, true);
        output->phase = ON;
        output->next_edge = now + output->shape.width;
        output->pulses_left--;
        link_report_at(PULSED, index, now);
        return true;
    } else {
        if (output->phase == WAITING)
            link_report_at(DONE, index, now);
        output->phase = IDLE;
    }
    return false;
}

// The steps are atomic one by one, so that a press between them is stamped on time.
INLINE void attend(struct output *output, uint8_t index)
{
    bool began;
    ATOMIC { began = output->phase != IDLE && advance(output, index); }
    if (began)
        ATOMIC { cap_count(index); }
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

// Taking turns at several dispensers gives no more than the largest of their caps.
static bool dispensers_allow(uint8_t pulses)
{
    uint32_t total = pulses;
    uint16_t largest = 0;
    const struct output *output = outputs;
    for (uint8_t i = 0; i < count; i++, output++) {
        if (output->shape.role != DISPENSER)
            continue;
        ATOMIC { total += (uint32_t)cap_recent(i) + output->pulses_left; }
        if (output->shape.max_per_minute > largest)
            largest = output->shape.max_per_minute;
    }
    return total <= largest;
}

bool outputs_pulse(uint8_t index, uint8_t pulses)
{
    if (!outputs_has(index) || !pulses)
        return false;
    bool dispenses = outputs[index].shape.role == DISPENSER;
    ticks_t now = clock_now();
    if (dispenses && dispensers > 1 && !dispensers_allow(pulses)) {
        link_report(REFUSED, index);
    } else if (outputs_start(index, pulses, now)) {
        reflexes_fire(ON_PULSE + index, now);
        if (dispenses)
            reflexes_fire(ON_REWARD, now);
    }
    return true;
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
    if (has_train(output)) {
        end_train(output, index, BY_CUT, now);
        return;
    }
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

static bool is_timeable(ticks_t span) { return span >= MIN_PULSE_TICKS && span <= MAX_ON_TICKS; }

// Gives 0, or else why the train is denied. Nothing is running at the output.
static uint8_t begin_train(struct output *output, uint8_t index, const struct train *train)
{
    ticks_t now = clock_now();
    ticks_t rest = output->bout == SPENT ? train->max_on : REST_TICKS;
    if (output->bout != NO_BOUT && is_due(output->ended_at + rest, now))
        output->bout = NO_BOUT;
    if (output->bout == PAUSED && is_due(output->limit_at, now + MIN_PULSE_TICKS))
        output->bout = SPENT;
    if (output->bout == SPENT)
        return BY_LIMIT;
    ATOMIC {
        if (output->phase > RESTING || !cap_allows(index, train->pulses, output->shape.max_per_minute))
            return BY_CAP;
        output->next_edge = now = board_now();
        if (output->bout == NO_BOUT)
            output->limit_at = now + train->max_on;
        output->bout = RUNNING;
        output->width = train->width;
        output->gap = train->gap;
        output->pulses_left = train->pulses;
        make_train_edge(output, index);
        link_report_at(STARTED, index, now);
    }
    attend(output, index);
    return 0;
}

bool outputs_train(uint8_t index, const struct train *train)
{
    if (!outputs_has(index) || outputs[index].shape.role == DISPENSER || !is_timeable(train->width)
        || !is_timeable(train->gap) || !is_timeable(train->max_on))
        return false;
    struct output *output = &outputs[index];
    ATOMIC {
        if (output->phase > RESTING)
            cut(output, index);
    }
    if (output->shape.role == SPEAKER && !board_tune_speaker(train->half_period))
        return false;
    uint8_t denial = train->pulses ? begin_train(output, index, train) : 0;
    if (denial)
        link_report(DENIED, index + denial);
    else if (!train->pulses)
        link_report(STARTED, index);
    return true;
}

// Forgets each bout before the clock's wrap could make it seem recent. One output a pass is enough.
void outputs_poll(ticks_t now)
{
    static uint8_t turn;
    turn = turn + 1 < count ? turn + 1 : 0;
    struct output *output = &outputs[turn];
    if (output->bout >= PAUSED && is_due(output->ended_at + MAX_ON_TICKS, now))
        output->bout = NO_BOUT;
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
