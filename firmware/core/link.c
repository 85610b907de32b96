// Delivery in order and exactly once, both ways, by numbering and resending (go-back-N).
#include <string.h>

#include "core.h"

enum { EVENT_BYTES = 5, STATUS_BYTES = 11, GREETING_BYTES = 13 + SEAL_BYTES };
enum { MAX_BODY_BYTES = MAX_AXES ? EVENT_BYTES + SAMPLED_BYTES : GREETING_BYTES };
// The type of an event that may yet prove to be a spike. Nothing behind it is sent meanwhile.
enum { UNSETTLED = 0 };

// An event is stamped and queued in one atomic step, so the queue is in the order of time.
static struct event {
    uint8_t type, index;
    ticks_t time;
} queue[QUEUE_EVENTS];
// Only an axis's events say more, so a board with no axes keeps no room for that.
static uint8_t rests[MAX_AXES ? QUEUE_EVENTS : 1][SAMPLED_BYTES];
static volatile uint8_t next_event, oldest_event;
static volatile bool overflowed;
static uint8_t next_to_send;
static ticks_t resend_at;

static struct decoder decoder;
static uint32_t token;
static uint8_t next_command, probe;
static uint16_t damaged;
static bool owes_greeting, owes_ack;
static bool heard_noise;
static ticks_t quiet_at;

// Call with interrupts off. The queue's last place is kept for saying that it is full.
void link_report_at(uint8_t type, uint8_t index, ticks_t time)
{
    board_catch_up();
    if (overflowed)
        return;
    uint8_t number = next_event;
    if ((uint8_t)(number - oldest_event) == QUEUE_EVENTS - 1) {
        overflowed = true;
        type = OVERFLOWED;
    }
    queue[number % QUEUE_EVENTS] = (struct event){type, index, time};
    next_event = number + 1;
    board_wake();
}

void link_report(uint8_t type, uint8_t index)
{
    ATOMIC { link_report_at(type, index, board_now()); }
}

static uint8_t rest_bytes(uint8_t type)
{
    return !MAX_AXES ? 0 : type == SAMPLED ? SAMPLED_BYTES : type == MOVED ? MOVED_BYTES : 0;
}

// The main loop alone sends, so an interrupt may fill in the rest after the atomic step.
void link_report_with(uint8_t type, uint8_t index, const uint8_t *rest)
{
    uint8_t number;
    ATOMIC {
        if (overflowed)
            return;
        number = next_event;
        link_report_at(type, index, board_now());
    }
    if (MAX_AXES)
        memcpy(rests[number % QUEUE_EVENTS], rest, rest_bytes(type));
}

bool link_is_backed_up(void) { return (uint8_t)(next_event - oldest_event) >= QUEUE_EVENTS / 2; }

// Call these two with interrupts off.
uint8_t link_reserve(uint8_t input, ticks_t time)
{
    uint8_t number = next_event;
    link_report_at(UNSETTLED, input, time);
    return number;
}

void link_settle(uint8_t number, uint8_t input, uint8_t type)
{
    struct event *event = &queue[number % QUEUE_EVENTS];
    if (event->type != UNSETTLED || event->index != input)
        return;  // The queue had no room for it.
    event->type = type;
    // A spike gives its place back where it can, so that a noisy input does not fill the queue.
    if (type == SPIKED && next_event == (uint8_t)(number + 1))
        next_event = number;
    board_wake();
}

void link_start(void) { owes_greeting = true; }

static void hello(uint32_t new_token)
{
    owes_greeting = true;
    if (new_token == token)
        return;
    token = new_token;
    core_forget_rig();
    next_event = oldest_event = next_to_send = next_command = probe = 0;
    overflowed = owes_ack = false;
    damaged = 0;
}

void link_abandon(void)
{
    if (token)
        hello(0);
}

// The packet that asked is done with, so the answer is made in its place.
static void send_memory(uint8_t *packet)
{
    if (board_write_room() < HEADER_BYTES + MEMORY_BYTES + FRAMING_BYTES)
        return;
    packet[0] = MEMORY;
    packet[1] = packet[2] = 0;
    packet_send(packet, HEADER_BYTES + (memory_read(packet + HEADER_BYTES) ? MEMORY_BYTES : 0));
}

static void acknowledge(uint8_t wanted)
{
    uint8_t confirmed = wanted - oldest_event;
    if (!confirmed || confirmed > (uint8_t)(next_event - oldest_event))
        return;
    if (confirmed > (uint8_t)(next_to_send - oldest_event))
        next_to_send = wanted;
    oldest_event = wanted;
    resend_at = clock_now() + RESEND_TICKS;
}

static void handle(uint8_t *packet, int8_t body_length)
{
    uint8_t type = packet[0], number = packet[1];
    uint8_t *body = packet + HEADER_BYTES;
    if (type == HELLO && body_length == 4) {
        hello(get32(body));
        return;
    }
    // Only between connections, as the store keeps the main loop waiting.
    if (!token && (type == STORE ? body_length == MEMORY_BYTES : type == RECALL && !body_length)) {
        if (type == STORE)
            memory_write(body);
        send_memory(packet);
        return;
    }
    if (!token) {
        // After a reset nothing is obeyed, so a resent reward cannot be paid again.
        owes_greeting = true;
        return;
    }
    if (body_length != (type == PROBE ? 1 : type == ACK ? 0 : command_length(type))) {
        damaged++;
        return;
    }
    core_heard_host();
    acknowledge(packet[2]);
    if (type == PROBE) {
        probe = body[0];
    } else if (type != ACK) {
        owes_ack = true;
        // What a command did could not be reported after an overflow.
        if (number != next_command || overflowed)
            return;
        next_command++;
        if (!command_run(type, body))
            link_report(REJECTED, type);
    }
}

// Stops after one packet, so that a flood of bytes cannot hold up the main loop.
static bool receive_packet(void)
{
    for (uint8_t taken = 0; taken < sizeof decoder.bytes + 1; taken++) {
        int byte = board_read();
        if (byte < 0)
            return taken;
        heard_noise = true;
        int8_t length = packet_decode(&decoder, (uint8_t)byte);
        if (length == PACKET_DAMAGED) {
            damaged++;
        } else if (length != PACKET_INCOMPLETE) {
            heard_noise = false;
            handle(decoder.bytes + 1, length - HEADER_BYTES);
            break;
        }
    }
    board_wake();
    return true;
}

// With no host, bytes that make no packet are taken for one that speaks at the other rate.
void link_receive(void)
{
    bool heard = receive_packet();
    if (!heard_noise || core_is_attended())
        return;
    ticks_t now = clock_now();
    if (heard)
        quiet_at = now + QUIET_TICKS;
    if (quiet_at - now <= QUIET_TICKS) {
        ATOMIC { board_alarm(quiet_at + 1); }
    } else {
        heard_noise = false;
        board_switch_baud();
    }
}

static uint8_t outgoing[HEADER_BYTES + MAX_BODY_BYTES + CRC_BYTES];
static uint8_t *const body = outgoing + HEADER_BYTES;

static bool has_room(void) { return board_write_room() >= sizeof outgoing + FRAMING_BYTES; }

static void send(uint8_t type, uint8_t number, uint8_t body_length)
{
    outgoing[0] = type;
    outgoing[1] = number;
    outgoing[2] = next_command;
    owes_ack = false;
    packet_send(outgoing, HEADER_BYTES + body_length);
}

static void send_greeting(void)
{
    struct identity identity = board_identity();
    body[0] = PROTOCOL_VERSION;
    body[1] = identity.board;
    put32(body + 2, identity.build);
    put16(body + 6, identity.boots);
    body[8] = identity.reset_cause;
    put32(body + 9, token);
    memcpy(body + 13, memory_seal(), SEAL_BYTES);
    owes_greeting = false;
    // The zero ends whatever a reset or the bootloader left on the line.
    board_write(0);
    send(GREETING, 0, GREETING_BYTES);
}

static void send_event(uint8_t number)
{
    const struct event *event = &queue[number % QUEUE_EVENTS];
    body[0] = event->index;
    put32(body + 1, event->time);
    uint8_t more = rest_bytes(event->type);
    if (more)
        memcpy(body + EVENT_BYTES, rests[number % QUEUE_EVENTS], more);
    send(event->type, number, EVENT_BYTES + more);
}

static void send_status(void)
{
    ticks_t now;
    uint8_t events_so_far;
    ATOMIC {
        if (inputs_in_doubt())
            return;  // It could not vouch for the time up to now.
        now = board_now();
        events_so_far = next_event;
    }
    body[0] = probe;
    put32(body + 1, now);
    put16(body + 5, inputs_held());
    put16(body + 7, damaged);
    put16(body + 9, inputs_spikes());
    probe = 0;
    send(STATUS, events_so_far, STATUS_BYTES);
}

static bool is_settled(uint8_t number)
{
    bool settled;
    ATOMIC { settled = number != next_event && queue[number % QUEUE_EVENTS].type != UNSETTLED; }
    return settled;
}

void link_transmit(ticks_t now)
{
    if (owes_greeting && has_room())
        send_greeting();
    if (next_to_send != oldest_event && is_due(resend_at, now))
        next_to_send = oldest_event;
    while (is_settled(next_to_send) && has_room()) {
        if (next_to_send == oldest_event)
            resend_at = now + RESEND_TICKS;
        send_event(next_to_send++);
    }
    if ((probe || owes_ack) && has_room())
        send_status();
}
