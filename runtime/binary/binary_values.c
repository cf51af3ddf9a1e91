/* Decodes and encodes the values of plain binary formats that are not worth inlining. */
#include <tracegram/internal/binary.h>

static const char *cut_within(tg_scan *scan, const char *at, const char *field) {
    return tg_binary_cut(scan, at, at, &(tg_extent){field, 1});
}

const char *tg_binary_leb(tg_scan *scan, const char *at, const char *end, bool is_signed,
                          uint64_t *out, const char *field) {
    enum { LONGEST = 10, MORE = 0x80, SIGN = 0x40 };
    tg_wide value = 0;
    for (unsigned size = 0; size < LONGEST; size++) {
        if (at + size == end) return cut_within(scan, at, field);
        unsigned char byte = (unsigned char)at[size];
        value |= (tg_wide)(byte % MORE) << 7 * size;
        if (byte & MORE) continue;
        if (is_signed && byte & SIGN) value -= (tg_wide)MORE << 7 * size;
        *out = (uint64_t)value;
        if (is_signed ? value == (int64_t)value : value == *out) return at + size + 1;
        break;
    }
    return tg_binary_miss(scan, at, field, "a LEB128 number of at most 64 bits");
}

const char *tg_binary_decimal(tg_scan *scan, const char *at, const char *end, uint64_t *out,
                              const char *field) {
    enum { MOST_DIGITS = 18 };
    const char *digits = at + (at < end && *at == '-'), *stop = digits;
    uint64_t value = 0;
    for (; stop < end && tg_is_digit(*stop) && stop - digits <= MOST_DIGITS; stop++)
        value = value * 10 + (uint64_t)(*stop - '0');
    if (stop == end) return cut_within(scan, at, field);
    if (stop == digits || stop - digits > MOST_DIGITS)
        return tg_binary_miss(scan, at, field, "a number of 1 to 18 digits");
    *out = digits > at ? -value : value;
    return stop;
}

const char *tg_binary_text(tg_scan *scan, const char *at, const char *end, tg_string until,
                           tg_string *out, const char *field) {
    const char *stop = memmem(at, (size_t)(end - at), until.data, until.size);
    if (!stop) return cut_within(scan, at, field);
    *out = (tg_string){at, (size_t)(stop - at)};
    return stop;
}

const void *tg_binary_copy_array(tg_scan *scan, const char *at, size_t count, size_t size,
                                 bool big) {
    char *copy = tg_scratch_take(scan, (count * size + 7) / 8 * 8);
    if (copy && !big) return memcpy(copy, at, count * size);
    for (size_t i = 0; copy && i < count * size; i++) copy[i] = at[i ^ (size - 1)];
    return copy;
}

void tg_put_number(tg_buffer *out, uint64_t bits, size_t size, bool big) {
    if (big) bits = __builtin_bswap64(bits) >> ((64 - 8 * size) & 63);
    tg_buffer_append(out, &bits, size);
}

void tg_put_leb(tg_buffer *out, uint64_t bits, bool is_signed) {
    tg_wide value = is_signed ? (tg_wide)(int64_t)bits : (tg_wide)bits;
    for (; is_signed ? value < -64 || value > 63 : value > 127; value >>= 7)
        tg_put_number(out, (uint64_t)value | 0x80, 1, false);
    tg_put_number(out, (uint64_t)value & 0x7f, 1, false);
}

void tg_put_padded(tg_buffer *out, tg_string text, tg_wide size) {
    char *room = size > 0 && size <= TG_MAX_RECORD ? tg_buffer_reserve(out, (size_t)size) : NULL;
    if (!room) return;
    memset(room, 0, (size_t)size);
    if (text.size) memcpy(room, text.data, text.size < size ? text.size : (size_t)size);
    out->size += (size_t)size;
}
