/* Round trips through zstd with every match finder, with a dictionary and in pieces. */
#include "workload.h"
#include "zstd.h"

#define CHECKED(result) checked(result, __LINE__)

enum { SIZE = 4 << 20, CAPACITY = 2 * SIZE };

static unsigned char *data, packed[CAPACITY], unpacked[SIZE];
static ZSTD_CCtx *encoder;
static ZSTD_DCtx *decoder;

static size_t checked(size_t result, int line) {
    if (ZSTD_isError(result))
        fail(ZSTD_getErrorName(result), line);
    return result;
}

static void configure(int level) {
    CHECKED(ZSTD_CCtx_reset(encoder, ZSTD_reset_session_and_parameters));
    CHECKED(ZSTD_DCtx_reset(decoder, ZSTD_reset_session_and_parameters));
    CHECKED(ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, level));
    CHECKED(ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1));
}

static size_t round_trip(const unsigned char *input, size_t size) {
    size_t packed_size = CHECKED(ZSTD_compress2(encoder, packed, CAPACITY, input, size));
    memset(unpacked, 0, size);
    REQUIRE(CHECKED(ZSTD_decompressDCtx(decoder, unpacked, SIZE, packed, packed_size)) == size);
    REQUIRE(memcmp(input, unpacked, size) == 0);
    mix(packed_size);
    mix_bytes(packed, packed_size / 16);
    return packed_size;
}

static void with_dictionary(int level) {
    configure(level);
    CHECKED(ZSTD_CCtx_loadDictionary(encoder, data, 32768));
    CHECKED(ZSTD_DCtx_loadDictionary(decoder, data, 32768));
    for (int record = 0; record < 100; record++) {
        const unsigned char *start = data + random_below(SIZE / 2);
        round_trip(start, 1 + random_below(3000));
    }
}

static void in_pieces(int level) {
    configure(level);
    CHECKED(ZSTD_CCtx_setParameter(encoder, ZSTD_c_windowLog, 18));
    CHECKED(ZSTD_CCtx_setParameter(encoder, ZSTD_c_enableLongDistanceMatching, level == 3));
    ZSTD_outBuffer out = {packed, CAPACITY, 0};
    for (ZSTD_inBuffer in = {data, 0, 0}; in.pos < SIZE;) {
        size_t end = in.pos + 1 + random_below(50000);
        in.size = end < SIZE ? end : SIZE;
        CHECKED(ZSTD_compressStream2(encoder, &out, &in, random_below(8) ? ZSTD_e_continue : ZSTD_e_flush));
    }
    REQUIRE(CHECKED(ZSTD_endStream(encoder, &out)) == 0);

    memset(unpacked, 0, SIZE);
    ZSTD_outBuffer restored = {unpacked, SIZE, 0};
    for (ZSTD_inBuffer in = {packed, 0, 0}; in.pos < out.pos;) {
        size_t end = in.pos + 1 + random_below(5000);
        in.size = end < out.pos ? end : out.pos;
        CHECKED(ZSTD_decompressStream(decoder, &restored, &in));
    }
    REQUIRE(restored.pos == SIZE && memcmp(data, unpacked, SIZE) == 0);
    mix(out.pos);
}

static void damaged(void) {
    configure(3);
    size_t packed_size = round_trip(data, 20000);
    for (int round = 0; round < 500; round++) {
        uint32_t at = random_below((uint32_t)packed_size);
        packed[at] ^= 0x55;
        mix(ZSTD_isError(ZSTD_decompressDCtx(decoder, unpacked, SIZE, packed, packed_size)));
        packed[at] ^= 0x55;
    }
}

int main(void) {
    static const int levels[] = {-3, 1, 3, 5, 6, 9, 13, 16, 19};
    enum { LEVELS = sizeof levels / sizeof *levels };
    data = sample_data(SIZE);
    encoder = ZSTD_createCCtx();
    decoder = ZSTD_createDCtx();
    for (int i = 0; i < LEVELS; i++) {
        configure(levels[i]);
        round_trip(data, levels[i] < 9 ? SIZE : SIZE / 16);
    }
    report("levels");
    for (int i = 0; i < LEVELS - 1; i++)
        with_dictionary(levels[i]);
    report("dictionaries");
    for (int i = 1; i < 4; i++)
        in_pieces(levels[i]);
    report("streams");
    damaged();
    report("errors");
    ZSTD_freeCCtx(encoder);
    ZSTD_freeDCtx(decoder);
    return 0;
}
