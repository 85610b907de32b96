// Buttons, levers and beams. A press is stamped at its first edge, and reported once the contact
// has lasted long enough not to be a spike. Later edges are bounce until the input has rested,
// released, for its debounce time.
#include "core.h"

// An input that only ever flickers must not hold back the events behind it for long.
enum { MAX_EDGES_IN_DOUBT = 32 };

enum state { READY, RESTING, IN_DOUBT };

static struct input {
    uint16_t bit;
    uint8_t state, debounce_ms, event, edges;
    bool owes_reflex;
    ticks_t until;  // The end of the rest, or of the doubt if no other edge comes.
} inputs[MAX_INPUTS];
static uint8_t count;
static volatile uint8_t in_doubt;
static volatile uint16_t held, spikes;

bool inputs_add(uint8_t pin, uint8_t debounce_ms)
{
    if (count == MAX_INPUTS)
        return false;
    inputs[count] = (struct input){.bit = 1U << count, .debounce_ms = debounce_ms};
    if (!board_input(pin))
        return false;
    ATOMIC {
        if (board_watch(pin, count))
            held |= inputs[count].bit;
    }
    count++;
    return true;
}

void inputs_forget(void)
{
    board_unwatch_all();
    count = in_doubt = 0;
    held = spikes = 0;
}

// The event takes its place in the queue now, so that the queue stays in the order of time.
static void begin_doubt(struct input *input, uint8_t index, ticks_t now)
{
    input->event = link_reserve(index, now);
    uint8_t trigger = (lights_touch(input->bit) ? ON_LIT_PRESS : ON_PRESS) + index;
    // A reflex cannot wait out the doubt, but the briefest spikes are over by now.
    input->owes_reflex = board_edge_waits();
    if (!input->owes_reflex)
        reflexes_fire(trigger, now);
    input->state = IN_DOUBT;
    input->edges = 0;
    input->until = now + MIN_CONTACT_TICKS;
    in_doubt++;
}

static void end_doubt(struct input *input, uint8_t index, bool pressed)
{
    board_catch_up();
    input->state = READY;
    in_doubt--;
    link_settle(input->event, index, pressed);
    if (!pressed) {
        spikes++;
        return;
    }
    bool lit = lights_answer(input->bit);
    if (input->owes_reflex)
        reflexes_fire((lit ? ON_LIT_PRESS : ON_PRESS) + index, input->until - MIN_CONTACT_TICKS);
}

// Runs in the pins' interrupt, which has read the clock first of all.
void inputs_changed(uint8_t index, ticks_t now)
{
    struct input *input = &inputs[index];
    board_catch_up();
    bool active = (held ^= input->bit) & input->bit;
    if (input->state == IN_DOUBT) {
        if (!is_due(input->until, now)) {
            input->until = now + (active ? MIN_CONTACT_TICKS : MAX_BOUNCE_TICKS);
            if (++input->edges >= MAX_EDGES_IN_DOUBT && !active)
                end_doubt(input, index, false);
            board_wake();
            return;
        }
        end_doubt(input, index, !active);
    }
    if (!active) {
        input->state = RESTING;
        input->until = now + input->debounce_ms * TICKS_PER_MS;
    } else if (input->state == READY || is_due(input->until, now)) {
        begin_doubt(input, index, now);
    }
    board_catch_up();
}

// Also ends each rest long before the clock's wrap could make it seem recent.
void inputs_poll(void)
{
    struct input *input = inputs;
    for (uint8_t index = 0; index < count; index++, input++) {
        if (input->state == READY)
            continue;
        ATOMIC {
            if (!is_due(input->until, board_now())) {
                if (input->state == IN_DOUBT)
                    board_alarm(input->until);
            } else if (input->state == IN_DOUBT) {
                end_doubt(input, index, held & input->bit);
            } else {
                input->state = READY;
            }
        }
    }
}

bool inputs_in_doubt(void) { return in_doubt; }

uint16_t inputs_held(void)
{
    uint16_t now_held;
    ATOMIC { now_held = held; }
    return now_held;
}

uint16_t inputs_spikes(void)
{
    uint16_t so_far;
    ATOMIC { so_far = spikes; }
    return so_far;
}
