// Packets on a byte stream: a CRC-16, then COBS, then a zero. No packet reaches 254 bytes.
#include "core.h"

// Polynomial 0x1021 from 0xFFFF, a byte at a time with no table.
uint16_t crc16(const uint8_t *bytes, uint8_t length)
{
    uint8_t high = 0xFF, low = 0xFF;
    while (length--) {
        uint8_t x = high ^ *bytes++;
        x ^= x >> 4;
        high = low ^ (uint8_t)(x << 4) ^ (x >> 3);
        low = x ^ (uint8_t)(x << 5);
    }
    return (uint16_t)high << 8 | low;
}

// Undoes COBS in place, which leaves the packet from bytes[1] on.
static bool unstuff(uint8_t *bytes, uint8_t length)
{
    for (uint8_t at = 0; at < length;) {
        uint8_t run = bytes[at];
        if (run > length - at)
            return false;
        bytes[at] = 0;
        at += run;
    }
    return true;
}

// Gives the length of the packet that this byte completes, which starts at decoder->bytes[1].
int8_t packet_decode(struct decoder *decoder, uint8_t byte)
{
    uint8_t length = decoder->length;
    if (byte) {
        if (length < sizeof decoder->bytes)
            decoder->bytes[length] = byte;
        if (length <= sizeof decoder->bytes)
            decoder->length++;
        return PACKET_INCOMPLETE;
    }
    decoder->length = 0;
    if (!length)
        return PACKET_INCOMPLETE;
    if (length < 1 + HEADER_BYTES + CRC_BYTES || length > sizeof decoder->bytes
        || !unstuff(decoder->bytes, length))
        return PACKET_DAMAGED;
    const uint8_t *packet = decoder->bytes + 1;
    length -= 1 + CRC_BYTES;
    return crc16(packet, length) == get16(packet + length) ? (int8_t)length : PACKET_DAMAGED;
}

// The packet needs CRC_BYTES to spare at its end.
void packet_send(uint8_t *packet, uint8_t length)
{
    put16(packet + length, crc16(packet, length));
    length += CRC_BYTES;
    for (uint8_t start = 0; start <= length; start++) {
        uint8_t end = start;
        while (end < length && packet[end])
            end++;
        board_write(end - start + 1);
        while (start < end)
            board_write(packet[start++]);
    }
    board_write(0);
}
