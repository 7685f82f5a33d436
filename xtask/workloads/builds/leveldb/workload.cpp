// Fills, reads and compacts a LevelDB in memory. It asks for each compaction, so that every run does the same work.
#include <memory>
#include <string>

#include "../../workload.h"
#include "helpers/memenv/memenv.h"
#include "leveldb/cache.h"
#include "leveldb/db.h"
#include "leveldb/env.h"
#include "leveldb/filter_policy.h"
#include "leveldb/write_batch.h"

using namespace leveldb;

enum { KEYS = 100000, DATA_SIZE = 1 << 20 };

static std::string random_key() {
    return "user/" + std::to_string(random_below(KEYS) * 7919u);
}

static void write(DB &db, const char *data) {
    for (int round = 0; round < 5000; round++) {
        WriteBatch batch;
        for (int i = 0; i < 8; i++) {
            uint32_t start = random_below(DATA_SIZE - 100), size = random_below(100);
            batch.Put(random_key(), Slice(data + start, size));
        }
        batch.Delete(random_key());
        REQUIRE(db.Write(WriteOptions(), &batch).ok());
    }
}

static void look_up(DB &db) {
    std::string value;
    for (int i = 0; i < 30000; i++)
        mix(db.Get(ReadOptions(), random_key(), &value).ok() ? value.size() : 1000);
}

static void scan(DB &db) {
    std::unique_ptr<Iterator> at(db.NewIterator(ReadOptions()));
    for (at->SeekToFirst(); at->Valid(); at->Next())
        mix(at->key().size() + at->value().size());
    for (at->SeekToLast(); at->Valid(); at->Prev())
        mix(at->key().size());
    for (int i = 0; i < 5000; i++) {
        at->Seek(random_key());
        if (at->Valid())
            mix_bytes(at->value().data(), at->value().size());
    }
}

int main() {
    std::unique_ptr<Env> memory(NewMemEnv(Env::Default()));
    std::unique_ptr<const FilterPolicy> filter(NewBloomFilterPolicy(10));
    std::unique_ptr<Cache> cache(NewLRUCache(1 << 20));
    Options options;
    options.create_if_missing = true;
    options.paranoid_checks = true;
    options.compression = kNoCompression;
    options.write_buffer_size = 64 << 20;
    options.env = memory.get();
    options.filter_policy = filter.get();
    options.block_cache = cache.get();

    const char *data = (const char *)sample_data(DATA_SIZE);
    for (int round = 0; round < 3; round++) {
        DB *opened;
        REQUIRE(DB::Open(options, "/workload", &opened).ok());
        std::unique_ptr<DB> db(opened);
        write(*db, data);
        look_up(*db);
        scan(*db);
        db->CompactRange(nullptr, nullptr);
        look_up(*db);
        report("round");
    }
}
