// A libFuzzer target. The input goes to the packet decoder as it is. It is then cut into packets
// with sound checksums, which chance would never find, so that it reaches every command too.
#include <assert.h>
#include <string.h>

#include "host.h"

static uint8_t wire[256];
static size_t wire_length;
static bool capturing;

void host_sent(uint8_t byte)
{
    if (capturing)
        wire[wire_length++] = byte;
}

void host_output_changed(uint8_t number, bool on) { (void)number, (void)on; }

static void encode(const uint8_t *packet, uint8_t length)
{
    uint8_t copy[MAX_PACKET_BYTES + CRC_BYTES];
    memcpy(copy, packet, length);
    capturing = true;
    wire_length = 0;
    packet_send(copy, length);
    capturing = false;
}

// Whatever the decoder accepts must be, byte for byte, what the encoder makes of that packet.
static void fuzz_decoder(const uint8_t *data, size_t size)
{
    struct decoder decoder = {0};
    for (size_t at = 0; at < size; at++) {
        int8_t length = packet_decode(&decoder, data[at]);
        if (length <= 0)
            continue;
        assert(length >= HEADER_BYTES && length <= MAX_PACKET_BYTES);
        encode(decoder.bytes + 1, length);
        assert(wire_length <= at + 1 && !memcmp(wire, data + at + 1 - wire_length, wire_length));
    }
}

static void deliver(const uint8_t *packet, uint8_t length)
{
    encode(packet, length);
    fuzz_decoder(wire, wire_length);
    host_receive(wire, wire_length);
    host_run(0);
}

static void fuzz_commands(const uint8_t *data, size_t size)
{
    static const uint8_t types[] = {ADD_INPUT, ADD_OUTPUT, ADD_LIGHT, SET_CHAIN, SET_MATRICES,
                                    SET_LAMPS, ADD_REFLEX, SHOW,      PULSE,     CANCEL,
                                    ADD_AXIS,  TRAIN,      WATCH};
    static uint32_t token;
    uint8_t packet[MAX_PACKET_BYTES] = {HELLO};
    put32(packet + HEADER_BYTES, ++token);
    deliver(packet, HEADER_BYTES + 4);
    for (uint8_t number = 0; size >= 2;) {
        uint8_t choice = data[0] % (sizeof types + 2), argument = data[1];
        data += 2, size -= 2;
        if (choice == sizeof types) {
            host_set_input(argument >> 1, argument & 1);
            axes_turned(argument & 1 ? 1 : -1);
            axes_tick();
        } else if (choice > sizeof types) {
            host_run(argument * 8 * TICKS_PER_MS);
        } else {
            size_t length = (size_t)command_length(types[choice]);
            if (length > size)
                return;
            packet[0] = types[choice], packet[1] = number++, packet[2] = argument;
            memcpy(packet + HEADER_BYTES, data, length);
            deliver(packet, HEADER_BYTES + length);
            data += length, size -= length;
        }
    }
}

static void fuzz_memory(const uint8_t *data, size_t size)
{
    uint8_t packet[MAX_PACKET_BYTES] = {HELLO};
    deliver(packet, HEADER_BYTES + 4);
    size_t length = size < MEMORY_BYTES ? size : MEMORY_BYTES;
    packet[0] = STORE;
    memcpy(packet + HEADER_BYTES, data, length);
    deliver(packet, HEADER_BYTES + length);
    cap_restore();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_decoder(data, size);
    fuzz_commands(data, size);
    fuzz_memory(data, size);
    return 0;
}
