/* Workloads for libsodium. The argument names one, and a checksum of its results is printed. */
#include <sodium.h>

#include "../workload.h"

enum { SIZE = 1 << 16 };

static unsigned char *message, out[2 * SIZE + 64], back[SIZE], key[64] = "any key", nonce[32];

#define REPEAT(times) for (int round = 0; round < (times); round++, memcpy(message, out, 8))

static void sign_and_verify(void) {
    unsigned char public_key[crypto_sign_PUBLICKEYBYTES], secret_key[crypto_sign_SECRETKEYBYTES];
    crypto_sign_seed_keypair(public_key, secret_key, message);
    crypto_sign_detached(out, NULL, message, 100, secret_key);
    REQUIRE(crypto_sign_verify_detached(out, message, 100, public_key) == 0);
}

static void encode_and_decode(void) {
    char *text = (char *)out;
    sodium_bin2hex(text, sizeof out, message, SIZE);
    REQUIRE(sodium_hex2bin(back, SIZE, text, 2 * SIZE, NULL, NULL, NULL) == 0);
    sodium_bin2base64(text, sizeof out, back, SIZE, sodium_base64_VARIANT_ORIGINAL);
    REQUIRE(sodium_base642bin(back, SIZE, text, strlen(text), NULL, NULL, NULL, sodium_base64_VARIANT_ORIGINAL) == 0);
    REQUIRE(sodium_memcmp(back, message, SIZE) == 0);
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    const char *name = arguments[1];
    /* This chooses the SIMD code. */
    REQUIRE(sodium_init() == 0);
    message = sample_data(SIZE);
    if (!strcmp(name, "sha256"))
        REPEAT(600) crypto_hash_sha256(out, message, SIZE);
    else if (!strcmp(name, "sha512"))
        REPEAT(900) crypto_hash_sha512(out, message, SIZE);
    else if (!strcmp(name, "blake2b"))
        REPEAT(1000) crypto_generichash(out, 64, message, SIZE, key, 32);
    else if (!strcmp(name, "chacha20"))
        REPEAT(3000) crypto_stream_chacha20_xor(out, message, SIZE, nonce, key);
    else if (!strcmp(name, "salsa20"))
        REPEAT(700) crypto_stream_salsa2012_xor(out, message, SIZE, nonce, key), crypto_stream_salsa20_xor(out, out, SIZE, nonce, key);
    else if (!strcmp(name, "poly1305"))
        REPEAT(4000) crypto_onetimeauth(out, message, SIZE, key);
    else if (!strcmp(name, "siphash"))
        REPEAT(2000000) crypto_shorthash(out, message, 8 + round % 64, key);
    else if (!strcmp(name, "ed25519"))
        REPEAT(700) sign_and_verify();
    else if (!strcmp(name, "argon2"))
        REPEAT(4) REQUIRE(crypto_pwhash(out, 32, (char *)message, 16, nonce, 60, 1 << 20, crypto_pwhash_ALG_ARGON2ID13) == 0);
    else if (!strcmp(name, "encodings"))
        REPEAT(80) encode_and_decode();
    else
        fail("no such workload", __LINE__);
    mix_bytes(out, sizeof out);
    report(name);
}
