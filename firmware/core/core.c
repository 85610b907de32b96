// The main loop, and the rule that outputs stay on only while the host is heard.
#include "core.h"

static bool attended;
static ticks_t heard_at;

static void turn_all_off(void)
{
    attended = false;
    outputs_enable(false);
    lights_off();
}

void core_heard_host(void)
{
    heard_at = clock_now();
    if (!attended)
        outputs_enable(true);
    attended = true;
}

bool core_is_attended(void) { return attended; }

void core_forget_rig(void)
{
    heard_at = clock_now();
    inputs_forget();
    axes_forget();
    turn_all_off();
    reflexes_forget();
    outputs_forget();
    lights_forget();
}

APART void core_start(void)
{
    uint8_t scratch[MEMORY_BYTES + CRC_BYTES];
    memory_apply(scratch);
    link_start();
    lights_blank_after_reset();
    cap_restore();
}

void core_poll(void)
{
    // A press goes out first: the host's answer to it is what the subject waits for.
    if (inputs_poll())
        link_transmit(clock_now());
    lights_poll();
    link_receive();

    ticks_t now = clock_now();
    if (attended && is_due(heard_at + LAPSE_TICKS, now)) {
        link_report(LAPSED, 0);
        turn_all_off();
    }
    // Half a wrap later, a host whose own clock stopped as it slept would misread the ticks.
    if (is_due(heard_at + ABANDON_TICKS, now))
        link_abandon();
    link_transmit(now);
    cap_poll(now);
    outputs_poll(now);
}
