// A wheel and analogue inputs. Each is held against its watch at every edge or conversion, and is
// sampled for the record in batches, of which those with no movement are not sent.
#include "core.h"

#if MAX_AXES

static struct axis {
    uint8_t channel, batch;
    uint16_t period_ms;
    int32_t position;

    bool watched;
    uint8_t tagged_index;
    int32_t origin, low, high;

    uint16_t waited_ms;
    uint8_t taken;
    bool moved;
    int32_t first, latest;
    uint8_t samples[SAMPLED_BYTES];
} axes[MAX_AXES];
static volatile uint8_t count;
static struct axis *volatile wheel;
static uint8_t converting;

bool axes_add(uint8_t channel, uint16_t period_ms, uint8_t batch)
{
    if (count == MAX_AXES || !period_ms || !batch || batch > MAX_BATCH || (channel == WHEEL && wheel))
        return false;
    struct axis *axis = &axes[count];
    // The first batch is always sent, so that the record says where the axis began.
    *axis = (struct axis){.channel = channel, .batch = batch, .period_ms = period_ms, .moved = true};
    if (!board_add_axis(channel))
        return false;
    ATOMIC {
        if (channel == WHEEL)
            wheel = axis;
        count++;
    }
    return true;
}

void axes_forget(void)
{
    board_forget_axes();
    count = 0;
    wheel = 0;
}

// Modulo 2^32, as the count of a wheel may wrap.
INLINE int32_t distance(int32_t from, int32_t to) { return (int32_t)((uint32_t)to - (uint32_t)from); }

static APART void report_crossing(struct axis *axis, int32_t position)
{
    uint8_t rest[MOVED_BYTES];
    put32(rest, (uint32_t)position);
    axis->watched = false;
    link_report_with(MOVED, axis->tagged_index, rest);
}

// Call with interrupts off.
INLINE void check(struct axis *axis)
{
    board_catch_up();
    if (!axis->watched)
        return;
    int32_t position = distance(axis->origin, axis->position);
    if (position <= axis->low || position >= axis->high)
        report_crossing(axis, position);
}

bool axes_watch(uint8_t tagged_index, bool relative, int32_t low, int32_t high)
{
    uint8_t index = tagged_index % (1 << AXIS_BITS);
    if (index >= count)
        return false;
    struct axis *axis = &axes[index];
    ATOMIC { axis->watched = false; }
    axis->tagged_index = tagged_index;
    axis->low = low;
    axis->high = high;
    ATOMIC {
        axis->origin = relative ? axis->position : 0;
        axis->watched = true;
        check(axis);
    }
    return true;
}

// Call with interrupts off.
void axes_turned(int8_t step)
{
    struct axis *axis = wheel;
    if (!axis)
        return;
    axis->position = distance(-step, axis->position);
    check(axis);
}

static void sample(struct axis *axis, uint8_t index)
{
    int32_t position;
    ATOMIC { position = axis->position; }
    axis->moved |= position != axis->latest;
    axis->latest = position;
    if (axis->taken)
        put16(axis->samples + 2 + 2 * axis->taken, (uint16_t)distance(axis->first, position));
    else
        put32(axis->samples, (uint32_t)(axis->first = position));
    if (++axis->taken < axis->batch)
        return;
    axis->taken = 0;
    // A trace must never crowd out a press. Positions are absolute, so a gap loses no count.
    if (axis->moved && !link_is_backed_up()) {
        axis->moved = false;
        link_report_with(SAMPLED, index, axis->samples);
    }
}

// The analogue inputs are converted one after the other, and then all the axes are sampled.
static void go_on_from(uint8_t first)
{
    for (converting = first; converting < count; converting++) {
        if (axes[converting].channel != WHEEL) {
            board_convert(axes[converting].channel);
            return;
        }
    }
    struct axis *axis = axes;
    for (uint8_t index = 0; index < count; index++, axis++) {
        if (++axis->waited_ms == axis->period_ms) {
            axis->waited_ms = 0;
            sample(axis, index);
        }
    }
}

// These two run in interrupts that let the others in.
void axes_tick(void) { go_on_from(0); }

void axes_converted(uint16_t level)
{
    struct axis *axis = &axes[converting];
    ATOMIC {
        axis->position = level;
        check(axis);
    }
    go_on_from(converting + 1);
}

#else

bool axes_add(uint8_t channel, uint16_t period_ms, uint8_t batch)
{
    (void)channel, (void)period_ms, (void)batch;
    return false;
}

bool axes_watch(uint8_t tagged_index, bool relative, int32_t low, int32_t high)
{
    (void)tagged_index, (void)relative, (void)low, (void)high;
    return false;
}

void axes_forget(void) {}

#endif
