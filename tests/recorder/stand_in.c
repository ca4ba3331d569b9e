/* A stand-in for CANN's subscription interface. The stand_in_* functions play the device. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID = 100000, MISSING_ID = 404, STUCK_ID = 500, CAPACITY = 1 << 16 };
enum { NONE, MODEL, GRAPH, OP };

typedef struct {
    uint32_t signature, model, flag, thread;
    uint64_t index, duration, start, end, unfilled[4];
} Record;

size_t stand_in_record_size = 80;
int stand_in_mode, stand_in_live_configs, stand_in_descriptor, stand_in_reused_descriptor;

static int *descriptor;
static uint32_t target;
static char *names[CAPACITY], *types[CAPACITY];
static Record records[CAPACITY];
static uint64_t made, sent;

static uint32_t sign(const void *record) {
    uint32_t crc = ~0u;
    for (size_t at = 4; at < stand_in_record_size; at++) {
        crc ^= ((const uint8_t *)record)[at];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78 : 0);
    }
    return crc;
}

/* Holds a record back until the next flush or the unsubscribe. */
void stand_in_run(const char *name, const char *type, uint32_t thread, uint64_t start, uint64_t end) {
    Record *record = &records[made++];
    *record = (Record){0, stand_in_mode == OP ? 0 : target, 0, thread, made, end - start, start, end, {0}};
    record->signature = sign(record);
    names[made] = name ? strdup(name) : NULL;
    types[made] = type ? strdup(type) : NULL;
}

void stand_in_flush(void) {
    while (sent < made)
        if (write(*descriptor, &records[sent++], stand_in_record_size) < 0) abort();
}

void *aclprofCreateSubscribeConfig(int8_t time_on, int metrics, void *fd) {
    if (time_on != 1 || metrics != 0xFF || !fd) return NULL;
    int **config = malloc(sizeof *config);
    *config = fd;
    stand_in_descriptor = **config;
    stand_in_live_configs++;
    return config;
}

int aclprofDestroySubscribeConfig(void *config) {
    free(config);
    stand_in_live_configs--;
    return 0;
}

static int subscribe(int mode, uint32_t id, int **config) {
    if (id == MISSING_ID || stand_in_mode) return INVALID;
    stand_in_mode = mode, target = id, descriptor = *config;
    return 0;
}

static int unsubscribe(int mode, uint32_t id) {
    if (mode != stand_in_mode || id != target || id == STUCK_ID) return INVALID;
    stand_in_flush();
    /* Closes the pipe and gives its number to another file at once, so a second close shows. */
    stand_in_reused_descriptor = dup2(STDERR_FILENO, *descriptor);
    *descriptor = -1;
    stand_in_mode = NONE;
    return 0;
}

int aclprofModelSubscribe(uint32_t id, void *config) { return subscribe(MODEL, id, config); }
int aclprofModelUnSubscribe(uint32_t id) { return unsubscribe(MODEL, id); }
int aclgrphProfGraphSubscribe(uint32_t id, void *config) { return subscribe(GRAPH, id, config); }
int aclgrphProfGraphUnSubscribe(uint32_t id) { return unsubscribe(GRAPH, id); }
int ProfOpSubscribe(uint32_t id, void *config) { return subscribe(OP, id, config); }
int ProfOpUnSubscribe(uint32_t id) { return unsubscribe(OP, id); }

int aclprofGetOpDescSize(size_t *out) {
    *out = stand_in_record_size;
    return 0;
}

static char **entry(char **table, const void *buffer, size_t length, uint32_t i) {
    Record record;
    if (length != stand_in_record_size || i) return NULL;
    memcpy(&record, buffer, length);
    return record.signature == sign(buffer) && table[record.index] ? &table[record.index] : NULL;
}

static int measure(char **text, size_t *out) {
    if (!text) return INVALID;
    *out = strlen(*text) + 1;
    return 0;
}

/* As in CANN, the NUL goes in the buffer's last byte, and a text can be fetched only once. */
static int fetch(char **text, char *out, size_t size) {
    if (!text || size <= strlen(*text)) return INVALID;
    memcpy(out, *text, strlen(*text));
    out[size - 1] = 0;
    free(*text);
    *text = NULL;
    return 0;
}

#define RECORD const void *buffer, size_t length, uint32_t i
int aclprofGetOpNameLen(RECORD, size_t *out) { return measure(entry(names, buffer, length, i), out); }
int aclprofGetOpTypeLen(RECORD, size_t *out) { return measure(entry(types, buffer, length, i), out); }
int aclprofGetOpName(RECORD, char *out, size_t size) { return fetch(entry(names, buffer, length, i), out, size); }
int aclprofGetOpType(RECORD, char *out, size_t size) { return fetch(entry(types, buffer, length, i), out, size); }
