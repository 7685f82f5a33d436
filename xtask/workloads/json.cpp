// Builds, prints, parses, patches and converts JSON documents, and catches what the bad ones throw.
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "workload.h"

using nlohmann::json;

// libstdc++ exports no copy of this class's always-inline members, and the module must link with nothing inlined.
template class std::allocator<char>;

namespace {

void mix_text(const std::string &text) { mix_bytes(text.data(), text.size()); }

json random_value(int depth) {
    switch (depth > 3 ? 6 + random_below(2) : random_below(depth > 0 ? 8 : 6)) {
    case 0: return nullptr;
    case 1: return random_below(2) == 0;
    case 2: return static_cast<int>(random_below(2000000)) - 1000000;
    case 3: return random_below(1000000) / 37.0;
    case 4: return "text " + std::to_string(random_below(100000));
    case 5: return "\"\u00e9\u4e16\"\n" + std::string(random_below(30), 'x');
    case 6: {
        json array = json::array();
        for (uint32_t n = 2 + random_below(7); n > 0; n--)
            array.push_back(random_value(depth - 1));
        return array;
    }
    default: {
        json object = json::object();
        for (uint32_t n = 2 + random_below(7); n > 0; n--) {
            std::string key = "key" + std::to_string(random_below(40));
            object[key] = random_value(depth - 1);
        }
        return object;
    }
    }
}

struct Account {
    std::string owner;
    std::vector<int> payments;
    std::map<std::string, double> rates;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Account, owner, payments, rates)

struct Overdrawn : std::runtime_error {
    explicit Overdrawn(const std::string &owner) : std::runtime_error(owner + " is overdrawn") {}
};

struct Exercise {
    virtual ~Exercise() = default;
    virtual const char *name() const = 0;
    virtual void run(const json &document) const = 0;
};

struct Text : Exercise {
    const char *name() const override { return "text"; }
    void run(const json &document) const override {
        REQUIRE(json::parse(document.dump(2, ' ', true)) == document);
        mix_text(document.dump());
    }
};

struct Binary : Exercise {
    const char *name() const override { return "binary"; }
    void run(const json &document) const override {
        auto cbor = json::to_cbor(document), msgpack = json::to_msgpack(document);
        REQUIRE(json::from_cbor(cbor) == json::from_msgpack(msgpack));
        mix_bytes(cbor.data(), cbor.size());
        mix(msgpack.size());
    }
};

struct Patches : Exercise {
    const char *name() const override { return "patches"; }
    void run(const json &document) const override {
        json changed = document, leaves = document.flatten();
        for (const auto &leaf : leaves.items())
            if (random_below(10) == 0)
                changed[json::json_pointer(leaf.key())] = random_value(1);
        json patch = json::diff(document, changed);
        REQUIRE(document.patch(patch) == changed);
        mix(patch.size());
    }
};

struct Errors : Exercise {
    const char *name() const override { return "errors"; }
    void run(const json &document) const override {
        for (int round = 0; round < 20; round++) {
            try {
                provoke(document);
            } catch (const json::parse_error &error) {
                mix(error.byte);
            } catch (const json::exception &error) {
                mix_text(error.what());
            } catch (const Overdrawn &error) {
                mix_text(error.what());
            }
        }
    }

    static void provoke(const json &document) {
        json record = Account{"owner", {40, -static_cast<int>(random_below(80))}, {{"base", 0.25}}};
        switch (random_below(5)) {
        case 0: mix(json::parse(record.dump().substr(0, random_below(50))).size()); break;
        case 1: mix(document.at("key7").at(3).get<unsigned>() != 0); break;
        case 2: record.erase("rates"); break;
        case 3: record["payments"].push_back("none"); break;
        }
        auto account = record.get<Account>();
        if (account.payments[0] + account.payments[1] < 0)
            throw Overdrawn(account.owner);
    }
};

} // namespace

int main() {
    std::vector<json> documents;
    for (int i = 0; i < 1300; i++)
        documents.push_back(random_value(5));
    const std::unique_ptr<Exercise> exercises[] = {std::make_unique<Text>(), std::make_unique<Binary>(),
                                                   std::make_unique<Patches>(), std::make_unique<Errors>()};
    for (const auto &exercise : exercises) {
        for (const json &document : documents)
            exercise->run(document);
        report(exercise->name());
    }
}
