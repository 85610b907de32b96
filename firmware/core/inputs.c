// Buttons, levers and beams. A press is stamped at its first edge, and reported once the contact
// has lasted long enough not to be a spike. Later edges are bounce until the input has rested,
// released, for its debounce time. Only then is the release reported, with the stamp of its own first
// edge.
#include "core.h"

// An input that only ever flickers must not hold back the events behind it for long.
enum { MAX_EDGES_IN_DOUBT = 32 };

enum state { READY, LEAVING, IN_DOUBT };

static struct input {
    uint8_t state, debounce_ms, event;
    bool owes_reflex : 1;
    bool awaited : 1;    // Its releases take their place in the queue at their first edge.
    bool has_place : 1;  // The release that is under way has one.
    ticks_t until;       // When the press or release is decided, if no other edge comes.
    union {
        uint8_t edges;    // While IN_DOUBT.
        ticks_t left_at;  // While LEAVING.
    };
} inputs[MAX_INPUTS];
static uint8_t count;
static volatile uint8_t in_doubt;
static volatile uint16_t held, spikes;

// 1 << index, which an AVR would work out in a loop.
INLINE uint16_t bit_of(uint8_t index)
{
    uint8_t bit = index & 1 ? 2 : 1;
    if (index & 2)
        bit <<= 2;
    if (index & 4)
        bit <<= 4;
    return index & 8 ? (uint16_t)bit << 8 : bit;
}

bool inputs_add(uint8_t pin, uint8_t debounce_ms, bool awaited)
{
    if (count == MAX_INPUTS)
        return false;
    inputs[count] = (struct input){.debounce_ms = debounce_ms, .awaited = awaited};
    if (!board_input(pin))
        return false;
    ATOMIC {
        if (board_watch(pin, count))
            held |= bit_of(count);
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
static void begin_doubt(struct input *input, uint8_t index, uint16_t bit, ticks_t now)
{
    input->event = link_reserve(index, now);
    uint8_t trigger = (lights_touch(bit) ? ON_LIT_PRESS : ON_PRESS) + index;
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
    link_settle(input->event, index, pressed ? PRESSED : SPIKED);
    if (!pressed) {
        spikes++;
        return;
    }
    bool lit = lights_answer(bit_of(index));
    if (input->owes_reflex)
        reflexes_fire((lit ? ON_LIT_PRESS : ON_PRESS) + index, input->until - MIN_CONTACT_TICKS);
}

// Only a task that waits for releases is worth holding back the events behind one.
static void begin_release(struct input *input, uint8_t index, ticks_t now)
{
    input->state = LEAVING;
    input->left_at = now;
    if (input->awaited) {
        input->event = link_reserve(index, now);
        input->has_place = true;
        in_doubt++;
    }
}

static void give_up_place(struct input *input, uint8_t index, uint8_t type)
{
    input->has_place = false;
    in_doubt--;
    link_settle(input->event, index, type);
}

static void end_release(struct input *input, uint8_t index, bool released)
{
    input->state = READY;
    if (input->has_place)
        give_up_place(input, index, released ? RELEASED : SPIKED);
    else if (released)
        link_report_at(RELEASED, index, input->left_at);
}

// A break that flickers on for long is no bounce, so the release is counted anew from here.
static void bounce(struct input *input, uint8_t index, ticks_t now)
{
    if (!is_due(input->left_at + MAX_RELEASE_TICKS, now))
        return;
    input->left_at = now;
    if (input->has_place)
        give_up_place(input, index, SPIKED);
}

// Any edge but the first of a press from rest. Gives true if it begins a press all the same.
static APART bool follow(struct input *input, uint8_t index, bool active, ticks_t now)
{
    board_wake();
    if (input->state != READY && is_due(input->until, now)) {
        if (input->state == IN_DOUBT)
            end_doubt(input, index, !active);
        else
            end_release(input, index, active);
    }
    board_catch_up();
    if (input->state == IN_DOUBT) {
        input->until = now + (active ? MIN_CONTACT_TICKS : MAX_BOUNCE_TICKS);
        if (++input->edges >= MAX_EDGES_IN_DOUBT && !active)
            end_doubt(input, index, false);
    } else if (!active) {
        if (input->state == READY)
            begin_release(input, index, now);
        else
            bounce(input, index, now);
        input->until = now + input->debounce_ms * TICKS_PER_MS;
    } else if (input->state == LEAVING) {
        input->until = now + MAX_BOUNCE_TICKS;  // A contact that lasts this long is the hold again.
    }
    return active && input->state == READY;
}

// Runs in the pins' interrupt, which has read the clock first of all.
void inputs_changed(uint8_t index, ticks_t now)
{
    struct input *input = &inputs[index];
    board_catch_up();
    uint16_t bit = bit_of(index);
    bool active = (held ^= bit) & bit;
    if ((active && input->state == READY) || follow(input, index, active, now))
        begin_doubt(input, index, bit, now);
    board_catch_up();
}

// Gives true if any input was between two states.
bool inputs_poll(void)
{
    bool any = false;
    struct input *input = inputs;
    for (uint8_t index = 0; index < count; index++, input++) {
        if (input->state == READY)
            continue;
        any = true;
        ATOMIC {
            if (!is_due(input->until, board_now()))
                board_alarm(input->until);
            else if (input->state == IN_DOUBT)
                end_doubt(input, index, held & bit_of(index));
            else if (input->state == LEAVING)
                end_release(input, index, !(held & bit_of(index)));
        }
    }
    return any;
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
