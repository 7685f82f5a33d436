/* Round trips through zlib at every level and strategy, whole and in pieces. */
#include "workload.h"
#include "zlib.h"

enum { SIZE = 1 << 20, CAPACITY = 2 * SIZE, RAW = -15, ZLIB = 15, GZIP = 31 };

static unsigned char *data, packed[CAPACITY], unpacked[SIZE];

static void expect_original(size_t packed_size, size_t unpacked_size) {
    REQUIRE(unpacked_size == SIZE && memcmp(data, unpacked, SIZE) == 0);
    mix(packed_size);
    mix(crc32(0, packed, (uInt)packed_size));
    mix(adler32(1, packed, (uInt)packed_size));
    memset(unpacked, 0, SIZE);
}

static void whole(int level) {
    uLongf packed_size = CAPACITY, unpacked_size = SIZE;
    REQUIRE(compress2(packed, &packed_size, data, SIZE, level) == Z_OK);
    REQUIRE(uncompress(unpacked, &unpacked_size, packed, packed_size) == Z_OK);
    expect_original(packed_size, unpacked_size);
}

static void in_pieces(int strategy, int format) {
    z_stream out = {0}, in = {0};
    REQUIRE(deflateInit2(&out, 5, Z_DEFLATED, format, 8, strategy) == Z_OK);
    if (format == RAW)
        REQUIRE(deflateSetDictionary(&out, data + 5000, 4096) == Z_OK);
    out.next_in = data;
    out.next_out = packed;
    out.avail_out = CAPACITY;
    while (out.next_in < data + SIZE) {
        uInt piece = 1 + random_below(30000), left = (uInt)(data + SIZE - out.next_in);
        out.avail_in = piece < left ? piece : left;
        REQUIRE(deflate(&out, random_below(8) ? Z_NO_FLUSH : Z_SYNC_FLUSH) == Z_OK);
    }
    REQUIRE(deflate(&out, Z_FINISH) == Z_STREAM_END);

    REQUIRE(inflateInit2(&in, format) == Z_OK);
    if (format == RAW)
        REQUIRE(inflateSetDictionary(&in, data + 5000, 4096) == Z_OK);
    in.next_in = packed;
    in.next_out = unpacked;
    in.avail_out = SIZE;
    int status;
    do {
        uInt piece = 1 + random_below(200), left = (uInt)(out.total_out - in.total_in);
        in.avail_in = piece < left ? piece : left;
        status = inflate(&in, Z_NO_FLUSH);
    } while (status == Z_OK);
    REQUIRE(status == Z_STREAM_END);
    expect_original(out.total_out, in.total_out);
    REQUIRE(deflateEnd(&out) == Z_OK && inflateEnd(&in) == Z_OK);
}

static void damaged(void) {
    uLongf packed_size = CAPACITY;
    REQUIRE(compress(packed, &packed_size, data, 20000) == Z_OK);
    for (int round = 0; round < 500; round++) {
        uint32_t at = random_below(round % 2 ? 80 : (uint32_t)packed_size);
        uLongf unpacked_size = SIZE;
        packed[at] ^= 0x55;
        mix((uint64_t)uncompress(unpacked, &unpacked_size, packed, packed_size));
        packed[at] ^= 0x55;
    }
}

int main(void) {
    data = sample_data(SIZE);
    for (int level = 0; level <= 8; level++)
        whole(level);
    report("levels");
    static const int formats[] = {RAW, ZLIB, GZIP};
    for (int strategy = Z_DEFAULT_STRATEGY; strategy <= Z_FIXED; strategy++)
        for (int i = 0; i < 3; i++)
            in_pieces(strategy, formats[i]);
    report("streams");
    damaged();
    mix(crc32_combine(crc32(0, data, 999), crc32(0, data + 999, 5000), 5000));
    report("errors");
    return 0;
}
