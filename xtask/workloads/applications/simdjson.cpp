// Workloads for simdjson. The argument names one, and a checksum of its results is printed.
#include <simdjson.h>

#include <string>
#include <string_view>

#include "../workload.h"

using namespace simdjson;

static padded_string records() {
    static const char *const texts[] = {"plain words and more of them", "tab\\tand \\\"quotes\\\"", "caf\\u00e9 naïve", ""};
    std::string json = "[";
    for (int id = 0; id < 3000; ++id) {
        json += id ? ",\n  " : "";
        json += "{\"id\": " + std::to_string(id * 7919) + ", \"text\": \"" + texts[random_below(4)];
        json += "\", \"user\": {\"verified\": " + std::string(random_below(2) ? "true" : "false");
        json += ", \"manager\": null, \"followers\": " + std::to_string(random_below(100000)) + "}, \"scores\": [";
        for (int left = random_below(5); left >= 0; --left)
            json += std::to_string(random_below(1000)) + (left ? ".25, " : "]}");
    }
    return json + "]";
}

static padded_string coordinates() {
    std::string json = "[0";
    for (int i = 0; i < 30000; ++i)
        json += ",-" + std::to_string(random_below(180)) + "." + std::to_string(random_below(UINT32_MAX));
    return json + "]";
}

static uint64_t walk(dom::element element) {
    uint64_t total = 1;
    switch (element.type()) {
    case dom::element_type::ARRAY:
        for (dom::element child : dom::array(element))
            total += walk(child);
        return total;
    case dom::element_type::OBJECT:
        for (auto [key, value] : dom::object(element))
            total += key.size() + walk(value);
        return total;
    case dom::element_type::STRING: return std::string_view(element).size();
    case dom::element_type::INT64: return int64_t(element);
    default: return total;
    }
}

static void parse_and_walk(int times) {
    padded_string json = records();
    dom::parser parser;
    while (times--)
        mix(walk(parser.parse(json)));
}

static void on_demand() {
    padded_string json = records();
    ondemand::parser parser;
    for (int round = 0; round < 200; ++round) {
        uint64_t total = 0;
        ondemand::document document = parser.iterate(json);
        for (ondemand::object record : document) {
            total += uint64_t(record["id"]) + std::string_view(record["text"]).size();
            total += uint64_t(record["user"]["followers"]);
            for (double score : record["scores"])
                total += uint64_t(score);
        }
        mix(total);
    }
}

static void numbers() {
    padded_string json = coordinates();
    dom::parser parser;
    for (int round = 0; round < 150; ++round) {
        double total = 0;
        for (double value : parser.parse(json).get_array())
            total -= value;
        mix(uint64_t(total * 1024));
    }
}

static void minify_and_validate() {
    padded_string json = records();
    std::string shorter(json.size() + SIMDJSON_PADDING, 0);
    for (int round = 0; round < 2000; ++round) {
        size_t size = 0;
        REQUIRE(minify(json.data(), json.size(), shorter.data(), size) == SUCCESS);
        mix(size + validate_utf8(shorter.data(), size));
    }
}

static void print() {
    padded_string json = records();
    dom::parser parser;
    dom::element root = parser.parse(json);
    for (int round = 0; round < 50; ++round)
        mix(to_string(root).size());
    std::string text = to_string(root);
    mix_bytes(text.data(), text.size());
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    std::string_view name = arguments[1];
    if (name == "dom") {
        parse_and_walk(200);
    } else if (name == "on-demand") {
        on_demand();
    } else if (name == "numbers") {
        numbers();
    } else if (name == "minify") {
        minify_and_validate();
    } else if (name == "print") {
        print();
    } else if (name == "fallback") {
        // A build for a particular processor has only the code for that one.
        if (const implementation *portable = get_available_implementations()["fallback"])
            get_active_implementation() = portable;
        parse_and_walk(100);
    } else {
        fail("no such workload", __LINE__);
    }
    report(arguments[1]);
}
