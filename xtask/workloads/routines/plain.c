/* Bit tricks, hashes, parsers and intrinsics in C. */
#include <ctype.h>
#include <emmintrin.h>
#include <stdlib.h>
#include <string.h>

#include "routine.h"

ROUTINE(count_set_bits) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        int bits = 0;
        for (uint32_t word = data[i]; word; word &= word - 1)
            bits++;
        total += bits;
    }
    return total;
}

ROUTINE(bit_lengths) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        int length = 0;
        for (uint32_t word = data[i] >> (i % 32); word; word >>= 1)
            length++;
        total += length;
    }
    return total;
}

static uint32_t parallel_popcount(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

ROUTINE(nearest_fingerprint) {
    uint32_t best = 33, where = 0;
    for (size_t i = 1; i < count; i++) {
        uint32_t distance = parallel_popcount(data[i] ^ data[0]);
        if (distance < best)
            best = distance, where = (uint32_t)i;
    }
    return where * 100 + best;
}

ROUTINE(bitwise_crc) {
    const unsigned char *bytes = (const unsigned char *)data;
    uint32_t crc = ~0u;
    for (size_t i = 0; i < count; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    }
    return ~crc;
}

static uint64_t big_endian(const unsigned char *bytes) {
    uint64_t value = 0;
    for (int i = 0; i < 8; i++)
        value = value << 8 | bytes[i];
    return value;
}

ROUTINE(read_big_endian) {
    uint64_t hash = 0;
    for (size_t at = 0; at + 8 <= count * 4; at += 8)
        hash = (hash << 5 | hash >> 59) ^ big_endian((const unsigned char *)data + at);
    return hash;
}

ROUTINE(varint_round_trip) {
    unsigned char *buffer = malloc(count * 5), *out = buffer;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = data[i] >> (i % 4 * 8);
        for (; value >= 128; value >>= 7)
            *out++ = (unsigned char)(value | 128);
        *out++ = (unsigned char)value;
    }
    uint64_t total = 0;
    for (const unsigned char *in = buffer; in < out;) {
        uint32_t value = 0;
        int shift = 0;
        do
            value |= (uint32_t)(*in & 127) << shift, shift += 7;
        while (*in++ & 128);
        total += value;
    }
    free(buffer);
    return total;
}

static int days_in_month(int month, int year) {
    switch (month) {
    case 2: return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    case 4: case 6: case 9: case 11: return 30;
    default: return 31;
    }
}

ROUTINE(day_of_year) {
    uint64_t total = 0;
    for (size_t i = 0; i < count / 4; i++)
        for (int month = 1; month <= (int)(data[i] % 12); month++)
            total += days_in_month(month, 1900 + (data[i] >> 24));
    return total;
}

ROUTINE(triangular_numbers) {
    uint64_t total = 0;
    for (size_t i = 0; i < count / 4; i++)
        for (uint32_t k = 1; k <= data[i] % 64; k++)
            total += k;
    return total;
}

struct lexer {
    const char *at, *end;
    unsigned words, numbers, others;
};

static void next_token(struct lexer *lexer) {
    int first = *lexer->at++ & 127;
    if (isalpha(first) || first == '_') {
        while (lexer->at < lexer->end && isalnum(*lexer->at & 127))
            lexer->at++;
        lexer->words++;
    } else if (first >= '0' && first <= '9') {
        lexer->numbers++;
    } else if (first != ' ' && first != '\t' && first != '\n' && first != '\r') {
        lexer->others++;
    }
}

ROUTINE(tokenize) {
    struct lexer lexer = {(const char *)data, (const char *)data + count};
    while (lexer.at < lexer.end)
        next_token(&lexer);
    return (uint64_t)lexer.words << 32 | lexer.numbers << 16 | lexer.others;
}

struct pixel {
    uint8_t r, g, b, a;
};

static uint8_t blend_channel(uint8_t over, uint8_t under, uint8_t alpha) {
    return (uint8_t)((over * alpha + under * (255 - alpha)) / 255);
}

ROUTINE(blend_pixels) {
    static struct pixel canvas[4096];
    memset(canvas, 80, sizeof canvas);
    for (size_t i = 0; i < 4096 && i < count; i++) {
        struct pixel over;
        memcpy(&over, &data[i], sizeof over);
        canvas[i].r = blend_channel(over.r, canvas[i].r, over.a);
        canvas[i].g = blend_channel(over.g, canvas[i].g, over.a);
        canvas[i].b = blend_channel(over.b, canvas[i].b, over.a);
        canvas[i].a = 255;
    }
    return canvas[data[0] % 4096].r << 8 | canvas[data[1] % 4096].b;
}

ROUTINE(sse2_find_quotes) {
    uint64_t total = 0;
    for (size_t i = 0; i + 4 <= count; i += 4) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(data + i));
        __m128i special = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        for (unsigned mask = (unsigned)_mm_movemask_epi8(special); mask; mask &= mask - 1)
            total += i * 4 + (unsigned)__builtin_ctz(mask);
    }
    return total;
}

ROUTINE(sse2_weighted_sums) {
    __m128i sums = _mm_setzero_si128(), weights = _mm_set_epi16(1, 2, 3, 4, 4, 3, 2, 1);
    for (size_t i = 0; i + 4 <= count; i += 4) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(data + i));
        __m128i low = _mm_unpacklo_epi8(bytes, _mm_setzero_si128()), high = _mm_unpackhi_epi8(bytes, _mm_setzero_si128());
        sums = _mm_add_epi32(sums, _mm_madd_epi16(_mm_add_epi16(_mm_slli_epi16(low, 2), _mm_srli_epi16(high, 1)), weights));
    }
    sums = _mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0x4e));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_shuffle_epi32(sums, 0xb1)));
}

static uint32_t find_root(uint32_t *parent, uint32_t node) {
    return parent[node] == node ? node : (parent[node] = find_root(parent, parent[node]));
}

ROUTINE(union_find) {
    uint32_t parent[2048], merges = 0;
    for (uint32_t i = 0; i < 2048; i++)
        parent[i] = i;
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t a = find_root(parent, data[i] % 2048), b = find_root(parent, data[i] >> 21);
        if (a != b)
            parent[a] = b, merges++;
    }
    return merges;
}

ROUTINE(stack_machine) {
    int64_t stack[64] = {1, 2};
    int top = 1;
    for (size_t i = 0; i < count; i++) {
        switch (data[i % 61] % 6) {
        case 0: case 1: if (top < 63) stack[++top] = data[i] >> 20; break;
        case 2: if (top > 0) top--, stack[top] += stack[top + 1]; break;
        case 3: if (top > 0) top--, stack[top] ^= stack[top + 1]; break;
        case 4: stack[top] = -stack[top] / 4; break;
        default: if (top > 0 && stack[top] < stack[top - 1]) top--;
        }
    }
    return (uint64_t)(stack[0] + stack[top]);
}
