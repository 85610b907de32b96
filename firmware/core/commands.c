// The layout of each command's body.
#include "core.h"

// Gives -1 for a type that is not a command.
int8_t command_length(uint8_t type)
{
    switch (type) {
    case ADD_INPUT: return 3;
    case ADD_OUTPUT: return 13;
    case ADD_LIGHT: return 1;
    case SET_CHAIN: return 5;
    case SET_MATRICES: return 5;
    case SET_LAMPS: return (int8_t)lights_picture_bytes();
    case ADD_REFLEX: return 7;
    case ADD_AXIS: return 4;
    case SHOW: return (int8_t)(2 + lights_picture_bytes());
    case PULSE: return 2;
    case CANCEL: return 1;
    case HANG: return 0;
    case TRAIN: return 19;
    case WATCH: return 10;
    default: return -1;
    }
}

static APART bool add_output(const uint8_t *body)
{
    return outputs_add(body[0], (struct pulse_shape){
        .width = get32(body + 1),
        .gap = get32(body + 5),
        .max_per_minute = get16(body + 9),
        .tone_half_period = body[11],
        .role = body[12],
    });
}

static APART bool start_train(const uint8_t *body)
{
    return outputs_train(body[0], &(struct train){
        .pulses = get16(body + 1),
        .width = get32(body + 3),
        .gap = get32(body + 7),
        .max_on = get32(body + 11),
        .half_period = get32(body + 15),
    });
}

// Gives false, with nothing done, for a command that asks for the impossible.
bool command_run(uint8_t type, const uint8_t *body)
{
    switch (type) {
    case ADD_INPUT:
        return inputs_add(body[0], body[1], body[2]);
    case ADD_OUTPUT:
        return add_output(body);
    case ADD_LIGHT:
        return lights_add_plain(body[0]);
    case SET_CHAIN:
        return lights_set_chain(body, body[4]);
    case SET_MATRICES:
        return lights_set_matrices(body, body[3], body[4]);
    case SET_LAMPS:
        lights_set_lamps(body);
        return true;
    case ADD_REFLEX:
        return reflexes_add(body[0], body[1], body[2], get32(body + 3));
    case ADD_AXIS:
        return axes_add(body[0], get16(body + 1), body[3]);
    case SHOW:
        lights_show(get16(body), body + 2);
        return true;
    case PULSE:
        return outputs_pulse(body[0], body[1]);
    case CANCEL:
        outputs_cancel(body[0]);
        return true;
    case HANG:
        core_forget_rig();
        board_hang();
        return true;
    case TRAIN:
        return start_train(body);
    case WATCH:
        return axes_watch(body[0], body[1], (int32_t)get32(body + 2), (int32_t)get32(body + 6));
    default:
        return false;
    }
}
