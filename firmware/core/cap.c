// Each output's recent pulses, which its cap per minute is held against. They are logged in the
// store as they are given, so that no reset or loss of power lifts the cap. The board cannot tell
// how long it was off, and counts that time as none.
#include <string.h>

#include "core.h"

// Any minute lies within seven periods of 10 s, so their sum bounds it.
enum { PERIODS = 7 };
#define PERIOD_TICKS (10000 * TICKS_PER_MS)

// The log is a ring, so its bytes wear evenly. An entry says that an output gave 2^power pulses,
// or that a period ended. Its top bit changes with each lap, which shows where the newest is.
enum { LAP = 0x80, OUTPUT_SHIFT = 4, POWER = 0x0F, PERIOD_ENDED = 0x7F, ERASED = 0xFF };
enum { LOG_BYTES = STORE_BYTES - LOG_ADDRESS };
// To spare the store, a busy output's pulses are logged ahead, by up to this part of its count.
enum { AHEAD_PARTS = 32 };

static struct tally {
    uint16_t recent, by_age[PERIODS];
    int16_t unlogged;
} tallies[MAX_OUTPUTS];
static ticks_t period_start;
static uint16_t head;
static uint8_t lap, period_ends_to_log;
static volatile bool may_owe;
static bool owes_period_end;

bool cap_allows(uint8_t output, uint16_t pulses, uint16_t max_per_minute)
{
    return pulses <= max_per_minute && tallies[output].recent <= max_per_minute - pulses;
}

uint16_t cap_recent(uint8_t output) { return tallies[output].recent; }

void cap_count(uint8_t output)
{
    struct tally *tally = &tallies[output];
    tally->recent++;
    tally->by_age[0]++;
    tally->unlogged++;
    may_owe = true;
}

static uint8_t entry_at(uint16_t place) { return board_recall(LOG_ADDRESS + place); }

static void find_head(void)
{
    uint16_t low = 0, high = LOG_BYTES;
    uint8_t first_lap = entry_at(0) & LAP;
    while (high - low > 1) {
        uint16_t middle = (low + high) / 2;
        *((entry_at(middle) & LAP) == first_lap ? &low : &high) = middle;
    }
    head = high % LOG_BYTES;
    lap = head ? first_lap : first_lap ^ LAP;
}

void cap_restore(void)
{
    memset(tallies, 0, sizeof tallies);
    period_start = clock_now();
    find_head();
    uint8_t age = 0;
    for (uint16_t back = 1; back <= LOG_BYTES && age < PERIODS; back++) {
        uint8_t entry = entry_at(back <= head ? head - back : head + LOG_BYTES - back) & ~LAP;
        if (entry == PERIOD_ENDED || entry >> OUTPUT_SHIFT >= MAX_OUTPUTS) {
            age++;
            continue;
        }
        struct tally *tally = &tallies[entry >> OUTPUT_SHIFT];
        uint16_t pulses = 1U << (entry & POWER), room = UINT16_MAX - tally->recent;
        pulses = pulses < room ? pulses : room;
        tally->recent += pulses;
        tally->by_age[age] += pulses;
        period_ends_to_log = PERIODS;
    }
}

void cap_erase(void)
{
    for (uint16_t place = 0; place < LOG_BYTES; place++)
        board_store(LOG_ADDRESS + place, ERASED);
    cap_restore();
}

static void append(uint8_t entry)
{
    board_store(LOG_ADDRESS + head, lap | entry);
    if (++head == LOG_BYTES) {
        head = 0;
        lap ^= LAP;
    }
}

static bool log_pulses(struct tally *tally, uint8_t output)
{
    int16_t unlogged;
    uint16_t recent;
    ATOMIC {
        unlogged = tally->unlogged;
        recent = tally->recent;
    }
    if (unlogged <= 0)
        return false;
    uint8_t power = 0;
    for (uint16_t pulses = unlogged | recent / AHEAD_PARTS; pulses > 1; pulses /= 2)
        power++;
    append(output << OUTPUT_SHIFT | power);
    int16_t logged = 1 << power;
    ATOMIC { tally->unlogged -= logged; }
    period_ends_to_log = PERIODS;
    return true;
}

// One entry, if any is owed.
static bool log_next(void)
{
    if (owes_period_end) {
        owes_period_end = false;
        period_ends_to_log--;
        append(PERIOD_ENDED);
        return true;
    }
    for (uint8_t output = 0; output < MAX_OUTPUTS; output++)
        if (log_pulses(&tallies[output], output))
            return true;
    return false;
}

static APART void end_period(void)
{
    for (struct tally *tally = tallies; tally < tallies + MAX_OUTPUTS; tally++) {
        uint16_t oldest = tally->by_age[PERIODS - 1];
        memmove(tally->by_age + 2, tally->by_age + 1, (PERIODS - 2) * sizeof *tally->by_age);
        ATOMIC {
            tally->recent -= oldest;
            tally->by_age[1] = tally->by_age[0];
            tally->by_age[0] = 0;
            // What was logged ahead grows old with its period, so it cannot cover later pulses.
            if (tally->unlogged < 0)
                tally->unlogged = 0;
        }
    }
    // An idle board writes nothing.
    if (period_ends_to_log)
        may_owe = owes_period_end = true;
}

void cap_poll(ticks_t now)
{
    if (is_due(period_start + PERIOD_TICKS, now)) {
        period_start = now;
        end_period();
    }
    if (may_owe && board_store_is_free()) {
        may_owe = false;
        if (log_next())
            may_owe = true;
    }
    if (may_owe)
        ATOMIC { board_alarm(board_now() + STORE_TICKS); }
}
