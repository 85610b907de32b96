// An AVR on simavr, as a library: run it, feed its serial port, drive its pins and log them.
// Pins are numbered as in the serial protocol: 8 × port + bit, from port A.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <avr_adc.h>
#include <avr_eeprom.h>
#include <avr_extint.h>
#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_hex.h>

enum { PORTS = 12, LOG_ENTRIES = 4096, INBOX_BYTES = 4096 };
enum { SERIAL = 255, FLOATING = 2 };
enum { MCUSR = 0x54, POWER_ON = 1, EXTERNAL = 2 };
// A run ends this soon after the chip does something, so that the caller can answer in time.
enum { NOTICE_CYCLES = 1600 };
// The edges of a sound come too fast for that, so only the first after this much silence ends a run.
enum { SILENCE_CYCLES = 32000 };
enum { SUPPLY_MV = 5000 };
// The receiver's two buffers and its shift register.
enum { UNREAD_BYTES = 3, BITS_A_BYTE = 10 };
enum { EEPROM_BUSY = 2, EEPROM_WRITE_CYCLES = 54400 };

struct entry {
    uint64_t cycle;
    uint32_t pin, value;
};

struct port {
    struct chip *chip;
    avr_ioport_t *io;
    uint8_t out, direction;
};

struct chip {
    avr_io_t hook;  // First, so that the reset hook can find the chip.
    avr_t *avr;
    struct port ports[PORTS];
    avr_uart_t *uart;
    uint8_t inbox[INBOX_BYTES];
    unsigned inbox_head, inbox_tail;
    uint8_t unread[UNREAD_BYTES];
    unsigned unread_count;
    avr_eeprom_t *eeprom;
    uint64_t eeprom_free_at;
    struct counts {
        uint64_t overruns, eeprom_writes;
    } counts;
    uint64_t stop;
    int speaker;
    uint64_t sounded_at;
    unsigned logged;
    struct entry log[LOG_ENTRIES];
};

// A sleeping core jumps to its next timer, so one is kept pending at the stop.
static avr_cycle_count_t hold(avr_t *avr, avr_cycle_count_t when, void *chip)
{
    return avr->cycle + 1;
}

static void stop_at(struct chip *chip, uint64_t cycle)
{
    avr_t *avr = chip->avr;
    chip->stop = cycle;
    avr_cycle_timer_register(avr, cycle > avr->cycle ? cycle - avr->cycle : 1, hold, chip);
}

static void note(struct chip *chip, uint32_t pin, uint32_t value)
{
    uint64_t now = chip->avr->cycle;
    if (chip->logged < LOG_ENTRIES)
        chip->log[chip->logged++] = (struct entry){now, pin, value};
    if ((int)pin == chip->speaker) {
        bool goes_on = now - chip->sounded_at < SILENCE_CYCLES;
        chip->sounded_at = now;
        if (goes_on && chip->logged < LOG_ENTRIES / 2)
            return;
    }
    if (now + NOTICE_CYCLES < chip->stop)
        stop_at(chip, now + NOTICE_CYCLES);
}

static void set_port(struct port *port, uint8_t out, uint8_t direction)
{
    uint8_t changed = (direction ^ port->direction) | ((out ^ port->out) & direction);
    port->out = out;
    port->direction = direction;
    for (int bit = 0; bit < 8; bit++)
        if (changed >> bit & 1)
            note(port->chip, 8 * (port - port->chip->ports) + bit,
                 direction >> bit & 1 ? out >> bit & 1 : FLOATING);
}

static void on_out(avr_irq_t *irq, uint32_t value, void *port)
{
    set_port(port, value, ((struct port *)port)->direction);
}

static void on_direction(avr_irq_t *irq, uint32_t value, void *port)
{
    set_port(port, ((struct port *)port)->out, value);
}

static void on_serial(avr_irq_t *irq, uint32_t byte, void *chip) { note(chip, SERIAL, byte); }

static unsigned cycles_a_bit(struct chip *chip)
{
    avr_t *avr = chip->avr;
    avr_uart_t *uart = chip->uart;
    unsigned divisor = avr_regbit_get(avr, uart->ubrrh) << 8 | avr_regbit_get(avr, uart->ubrrl);
    return (divisor + 1) * (avr_regbit_get(avr, uart->u2x) ? 8 : 16);
}

// simavr's receiver has a long queue, which would hide overruns, so this one takes its place.
static avr_cycle_count_t receive(avr_t *avr, avr_cycle_count_t when, void *param)
{
    struct chip *chip = param;
    uint8_t byte = chip->inbox[chip->inbox_tail++ % INBOX_BYTES];
    if (avr_regbit_get(avr, chip->uart->rxen)) {
        chip->unread[chip->unread_count++] = byte;
        avr_raise_interrupt(avr, &chip->uart->rxc);
    }
    // The next start bit pushes a third byte out of the shift register. One is taken to follow.
    if (chip->unread_count == UNREAD_BYTES) {
        chip->unread_count--;
        chip->counts.overruns++;
    }
    return chip->inbox_tail == chip->inbox_head ? 0 : when + BITS_A_BYTE * cycles_a_bit(chip);
}

static uint8_t on_serial_read(avr_t *avr, avr_io_addr_t address, void *param)
{
    struct chip *chip = param;
    uint8_t byte = chip->unread[0];
    memmove(chip->unread, chip->unread + 1, UNREAD_BYTES - 1);
    if (chip->unread_count && --chip->unread_count) {
        avr_raise_interrupt(avr, &chip->uart->rxc);
    } else {
        avr_clear_interrupt(avr, &chip->uart->rxc);
        avr_regbit_clear(avr, chip->uart->rxc.raised);
    }
    return byte;
}

// simavr's EEPROM is written at once, where a real one is busy for 3.4 ms.
static void on_eeprom_control(avr_t *avr, avr_io_addr_t address, uint8_t value, void *param)
{
    struct chip *chip = param;
    if (value & EEPROM_BUSY) {
        chip->eeprom_free_at = avr->cycle + EEPROM_WRITE_CYCLES;
        chip->counts.eeprom_writes++;
    }
}

static uint8_t on_eeprom_status(avr_t *avr, avr_io_addr_t address, void *param)
{
    bool busy = avr->cycle < ((struct chip *)param)->eeprom_free_at;
    return (avr->data[address] & ~EEPROM_BUSY) | (busy ? EEPROM_BUSY : 0);
}

// simavr's reset shows no edge, forgets the levels of inputs and cancels every timer.
static void on_reset(avr_io_t *hook)
{
    struct chip *chip = (struct chip *)hook;
    chip->inbox_tail = chip->inbox_head;
    chip->unread_count = 0;
    stop_at(chip, chip->avr->cycle);
    for (struct port *port = chip->ports; port < chip->ports + PORTS; port++) {
        if (!port->io)
            continue;
        set_port(port, 0, 0);
        chip->avr->data[port->io->r_pin] = port->io->external.pull_value;
        for (int bit = 0; bit < 8; bit++)
            port->io->io.irq[bit].value = port->io->external.pull_value >> bit & 1;
    }
}

static void watch(avr_irq_t *irq, avr_irq_notify_t notify, void *param)
{
    irq->flags &= ~IRQ_FLAG_FILTERED;
    avr_irq_register_notify(irq, notify, param);
}

static void attach(struct chip *chip, avr_io_t *io)
{
    if (!strcmp(io->kind, "port")) {
        struct port *port = &chip->ports[((avr_ioport_t *)io)->name - 'A'];
        *port = (struct port){chip, (avr_ioport_t *)io};
        watch(io->irq + IOPORT_IRQ_REG_PORT, on_out, port);
        watch(io->irq + IOPORT_IRQ_DIRECTION_ALL, on_direction, port);
    } else if (!strcmp(io->kind, "uart") && ((avr_uart_t *)io)->name == '0') {
        chip->uart = (avr_uart_t *)io;
        chip->uart->flags = 0;
        watch(io->irq + UART_IRQ_OUTPUT, on_serial, chip);
        int data = AVR_DATA_TO_IO(chip->uart->r_udr);
        chip->avr->io[data].r.c = on_serial_read;
        chip->avr->io[data].r.param = chip;
    } else if (!strcmp(io->kind, "eeprom")) {
        chip->eeprom = (avr_eeprom_t *)io;
        avr_register_io_write(chip->avr, chip->eeprom->r_eecr, on_eeprom_control, chip);
        avr_register_io_read(chip->avr, chip->eeprom->r_eecr, on_eeprom_status, chip);
    }
}

// simavr 1.6 lacks the change interrupt of the ATmega2560's port K.
static void add_port_k_interrupt(avr_t *avr, avr_ioport_t *port)
{
    enum { PCICR = 0x68, PCIFR = 0x3B, PCMSK2 = 0x6D, PCINT2_VECTOR = 11 };
    if (!port || port->r_pcint)
        return;
    port->r_pcint = PCMSK2;
    port->pcint.enable = (avr_regbit_t)AVR_IO_REGBIT(PCICR, 2);
    port->pcint.raised = (avr_regbit_t)AVR_IO_REGBIT(PCIFR, 2);
    port->pcint.vector = PCINT2_VECTOR;
    avr_register_vector(avr, &port->pcint);
}

static void never_sleep(avr_t *avr, avr_cycle_count_t cycles) {}
static void never_log(avr_t *avr, const int level, const char *format, va_list arguments) {}

struct chip *chip_new(const char *mcu)
{
    avr_global_logger_set(never_log);
    struct chip *chip = calloc(1, sizeof *chip);
    avr_t *avr = chip->avr = avr_make_mcu_by_name(mcu);
    avr_init(avr);
    avr->frequency = 16000000;
    avr->vcc = avr->avcc = SUPPLY_MV;
    avr->sleep = never_sleep;
    chip->speaker = -1;
    avr->data[MCUSR] = POWER_ON;
    for (avr_io_t *io = avr->io_port; io; io = io->next)
        attach(chip, io);
    add_port_k_interrupt(avr, chip->ports['K' - 'A'].io);
    // Otherwise a low INT pin is polled at every cycle.
    for (int i = 0; i < EXTINT_COUNT; i++)
        avr_extint_set_strict_lvl_trig(avr, i, 0);
    chip->hook = (avr_io_t){.kind = "hook", .reset = on_reset};
    avr_register_io(avr, &chip->hook);
    return chip;
}

void chip_free(struct chip *chip)
{
    avr_terminate(chip->avr);
    free(chip->avr);
    free(chip);
}

// The chip starts at the image's first address, so a bootloader's image boots as one.
bool chip_load(struct chip *chip, const char *hex_path)
{
    ihex_chunk_p chunks;
    int count = read_ihex_chunks(hex_path, &chunks);
    if (count <= 0)
        return false;
    for (int i = 0; i < count; i++)
        if (chunks[i].baseaddr + chunks[i].size > chip->avr->flashend + 1)
            return false;
    for (int i = 0; i < count; i++)
        avr_loadcode(chip->avr, chunks[i].data, chunks[i].size, chunks[i].baseaddr);
    chip->avr->pc = chip->avr->reset_pc = chunks[0].baseaddr;
    chip->avr->codeend = chip->avr->flashend;
    free_ihex_chunks(chunks);
    return true;
}

// Gives the number of entries in the log, or -1 if the chip has crashed.
int chip_run(struct chip *chip, uint64_t until)
{
    stop_at(chip, chip->logged ? chip->avr->cycle : until);
    while (chip->avr->cycle < chip->stop) {
        int state = avr_run(chip->avr);
        if (state == cpu_Done || state == cpu_Crashed)
            return -1;
    }
    avr_cycle_timer_cancel(chip->avr, hold, chip);
    int logged = chip->logged;
    chip->logged = 0;
    return logged;
}

const struct entry *chip_log(struct chip *chip) { return chip->log; }
const uint64_t *chip_cycle(struct chip *chip) { return &chip->avr->cycle; }
uint8_t *chip_memory(struct chip *chip) { return chip->avr->data; }
uint8_t *chip_eeprom(struct chip *chip) { return chip->eeprom->eeprom; }
uint8_t *chip_flash(struct chip *chip) { return chip->avr->flash; }
const struct counts *chip_counts(struct chip *chip) { return &chip->counts; }
unsigned chip_baud(struct chip *chip) { return chip->avr->frequency / cycles_a_bit(chip); }

// The cycle before which the chip will do nothing of its own accord.
uint64_t chip_asleep_until(struct chip *chip)
{
    avr_cycle_timer_slot_p next = chip->avr->cycle_timers.timer;
    return chip->avr->state == cpu_Sleeping && next ? next->when : chip->avr->cycle;
}

// Gives how many of the bytes found room.
unsigned chip_send(struct chip *chip, const uint8_t *bytes, unsigned length)
{
    unsigned waiting = chip->inbox_head - chip->inbox_tail, taken = 0;
    while (taken < length && waiting + taken < INBOX_BYTES)
        chip->inbox[chip->inbox_head++ % INBOX_BYTES] = bytes[taken++];
    if (taken && !waiting)
        avr_cycle_timer_register(chip->avr, BITS_A_BYTE * cycles_a_bit(chip), receive, chip);
    return taken;
}

void chip_drive(struct chip *chip, int pin, bool high)
{
    avr_ioport_t *io = chip->ports[pin / 8].io;
    uint8_t mask = 1 << pin % 8;
    io->external.pull_mask |= mask;
    io->external.pull_value = (io->external.pull_value & ~mask) | (high ? mask : 0);
    avr_raise_irq(io->io.irq + pin % 8, high);
}

void chip_apply(struct chip *chip, int channel, unsigned millivolts)
{
    avr_raise_irq(avr_io_getirq(chip->avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + channel), millivolts);
}

void chip_set_speaker(struct chip *chip, int pin) { chip->speaker = pin; }

// A loss of power also clears the RAM.
void chip_reset(struct chip *chip, bool power)
{
    avr_t *avr = chip->avr;
    avr_reset(avr);
    avr->data[MCUSR] = power ? POWER_ON : EXTERNAL;
    if (power)
        memset(avr->data + avr->ioend + 1, 0, avr->ramend - avr->ioend);
}

// Sends the program into an endless loop, as a bug would.
void chip_hang(struct chip *chip, bool interrupts)
{
    static const uint8_t jump_to_self[] = {0xFF, 0xCF};
    avr_t *avr = chip->avr;
    avr->pc = avr->flashend / 4 * 3 & ~1;
    memcpy(avr->flash + avr->pc, jump_to_self, sizeof jump_to_self);
    avr->sreg[S_I] = interrupts;
    avr->state = cpu_Running;
}
