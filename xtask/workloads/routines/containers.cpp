// Containers, strings, algorithms and ranges.
#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <deque>
#include <map>
#include <numeric>
#include <queue>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "routine.h"

namespace {

const std::string &text_from(const uint32_t *data, size_t count) {
    static const std::string text = [&] {
        std::string made;
        for (size_t i = 0; i < count; ++i)
            made += data[i] % 6 ? char((data[i] & 64 ? 'a' : 'A') + (data[i] >> 8) % 8) : ' ';
        return made;
    }();
    return text;
}

struct Employee {
    uint32_t id;
    uint16_t age, team;
    double salary;
};

} // namespace

ROUTINE(hash_map_counts) {
    std::unordered_map<uint32_t, uint32_t> counts;
    for (size_t i = 0; i < count; ++i)
        ++counts[data[i] % 256];
    uint64_t total = 0;
    for (auto [key, times] : counts)
        total += key * times;
    return total;
}

ROUTINE(ordered_map_lookups) {
    std::map<int, int> prices;
    for (int i = 0; i < 64; ++i)
        prices.emplace(i * 16, data[i] % 100);
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i)
        if (auto found = prices.lower_bound(data[i] % 1100); found != prices.end())
            total += found->second;
    return total;
}

ROUTINE(word_frequencies) {
    std::string_view rest = text_from(data, count);
    std::unordered_map<std::string_view, int> seen;
    while (!rest.empty()) {
        size_t end = std::min(rest.find(' '), rest.size());
        ++seen[rest.substr(0, std::min<size_t>(end, 2))];
        rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return seen.size() + seen[""];
}

ROUTINE(short_strings) {
    uint64_t total = 0;
    for (size_t i = 0; i < count / 4; ++i) {
        std::string name = "item";
        name += char('a' + data[i] % 26);
        name += data[i] & 32 ? "-x" : "-yz";
        total += name.size() + (name == "itemq-x") + name.back();
    }
    return total;
}

ROUTINE(escape_text) {
    std::string escaped;
    for (char letter : text_from(data, count)) {
        switch (letter) {
        case ' ': escaped += "%20"; break;
        case 'A': escaped += "&amp;"; break;
        default: escaped.push_back(letter);
        }
    }
    return escaped.size() + escaped[escaped.size() / 2];
}

ROUTINE(number_round_trip) {
    uint64_t total = 0;
    for (size_t i = 0; i < count / 4; ++i) {
        std::array<char, 16> digits;
        char *end = std::to_chars(digits.begin(), digits.end(), data[i] >> (i % 24)).ptr;
        uint32_t value = 0;
        std::from_chars(digits.data(), end, value);
        total += value;
    }
    return total;
}

ROUTINE(push_back_filtered) {
    std::vector<uint32_t> kept;
    for (size_t i = 0; i < count; ++i)
        if (data[i] % 16)
            kept.push_back(data[i] >> 4);
    return kept.size() + kept.back();
}

ROUTINE(small_temporary_vector) {
    uint64_t total = 0;
    for (size_t i = 0; i + 2 < count; i += 3) {
        std::vector<uint32_t> three{data[i], data[i + 1], data[i + 2]};
        total += *std::max_element(three.begin(), three.end());
    }
    return total;
}

ROUTINE(sort_records) {
    std::vector<Employee> staff;
    for (size_t i = 0; i < count / 8; ++i)
        staff.push_back({uint32_t(i), uint16_t(data[i] % 50), uint16_t(data[i] >> 28), data[i] * 1e-5});
    std::ranges::sort(staff, [](const Employee &a, const Employee &b) {
        return std::tie(a.team, a.age, a.id) < std::tie(b.team, b.age, b.id);
    });
    return staff.front().id * 10000 + staff[staff.size() / 2].id;
}

ROUTINE(largest_hundred) {
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> largest;
    for (size_t i = 0; i < count / 4; ++i) {
        largest.push(data[i]);
        if (largest.size() > 100)
            largest.pop();
    }
    return largest.top();
}

ROUTINE(sliding_maximum) {
    std::deque<size_t> candidates;
    uint64_t total = 0;
    for (size_t i = 0; i < count; ++i) {
        while (!candidates.empty() && data[candidates.back()] <= data[i])
            candidates.pop_back();
        candidates.push_back(i);
        if (candidates.front() + 32 <= i)
            candidates.pop_front();
        total += data[candidates.front()];
    }
    return total;
}

ROUTINE(filter_transform_view) {
    uint64_t total = 0;
    for (uint32_t value : std::span(data, count) | std::views::filter([](uint32_t x) { return x % 8 != 0; }) |
                              std::views::transform([](uint32_t x) { return x >> 9; }) | std::views::take(count / 2))
        total += value;
    return total;
}

ROUTINE(reversed_iota_view) {
    auto products = std::views::iota(size_t{0}, count) | std::views::reverse |
                    std::views::transform([&](size_t i) { return uint32_t(i) ^ data[i]; });
    return std::accumulate(products.begin(), products.end(), uint64_t{0});
}

ROUTINE(checked_indexing) {
    std::vector<uint32_t> values(data, data + count);
    uint64_t total = 0;
    for (size_t i = 1; i + 1 < values.size(); ++i)
        total += values.at(i - 1) + values.at(i) / 2 + values.at(i + 1) / 4;
    return total;
}

ROUTINE(bitset_sieve) {
    std::bitset<8192> composite;
    size_t limit = std::min(count, composite.size());
    for (size_t prime = 2; prime * prime < limit; ++prime)
        if (!composite.test(prime))
            for (size_t multiple = prime * prime; multiple < limit; multiple += prime)
                composite.set(multiple);
    return composite.count();
}

ROUTINE(edit_distance) {
    std::string_view text = text_from(data, count), a = text.substr(0, 120), b = text.substr(500, 130);
    std::vector<std::vector<int>> cost(a.size() + 1, std::vector<int>(b.size() + 1));
    for (size_t i = 0; i <= a.size(); ++i)
        for (size_t j = 0; j <= b.size(); ++j)
            cost[i][j] = i == 0 || j == 0 ? int(i + j)
                                          : std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                                      cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
    return cost.back().back();
}
